# A driver and eight workers, for the KubeRay operator, 1.6 or later (`authOptions`). See docs/scaling.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: nplsa
spec:
  rayVersion: "2.61.0"
  authOptions: { mode: token, secretName: nplsa-ray }
  headGroupSpec:
    rayStartParams: { num-cpus: "0" } # keeps workers off the head
    template:
      metadata:
        labels: { app.kubernetes.io/component: nplsa-driver }
      spec:
        enableServiceLinks: false # they would add NPLSA_* variables
        securityContext: &user
          runAsNonRoot: true
          runAsUser: 10001
          fsGroup: 10001
          seccompProfile: { type: RuntimeDefault }
        containers:
          - name: ray
            image: &image registry.example/nplsa-ray:0.2.0
            resources:
              requests: { cpu: 500m, memory: 2Gi }
              limits: { memory: 2Gi }
            volumeMounts: &sockets
              - { name: ray, mountPath: /tmp/ray }
          - name: driver # beside the head, whose sockets it uses
            image: *image
            # Ray never moves an actor, so those started before the worker pods join would share a pod.
            command: [sh, -c, 'timeout 180 python /opt/wait_for_workers.py 8; exec nplsa "$@"', sh]
            args: [run, "kafka://kafka:9092/posts", --ray, auto, --workers, "8"]
            env:
              - { name: NPLSA_LISTEN, value: "0.0.0.0:8000" }
              - name: NPLSA_TOKEN
                valueFrom:
                  secretKeyRef: { name: nplsa, key: token }
              - name: NPLSA_STATE
                valueFrom:
                  secretKeyRef: { name: nplsa, key: state }
              - { name: RAY_AUTH_MODE, value: token }
              - name: RAY_AUTH_TOKEN
                valueFrom:
                  secretKeyRef: { name: nplsa-ray, key: auth_token }
            ports:
              - { name: http, containerPort: 8000 }
            # No readiness probe: the workers reach the head through this pod.
            startupProbe:
              httpGet: { path: /healthz, port: http }
              periodSeconds: 5
              timeoutSeconds: 5
              failureThreshold: 60
            livenessProbe:
              httpGet: { path: /healthz, port: http }
              timeoutSeconds: 5
            resources:
              requests: { cpu: "1", memory: 1Gi }
              limits: { memory: 2Gi }
            volumeMounts: *sockets
        volumes:
          - { name: ray, emptyDir: {} }
  workerGroupSpecs:
    - groupName: workers
      replicas: 8
      minReplicas: 8
      maxReplicas: 8
      rayStartParams: { num-cpus: "1" }
      template:
        spec:
          enableServiceLinks: false
          securityContext: *user
          containers:
            - name: ray
              image: *image
              resources:
                requests: { cpu: "1", memory: 1Gi }
                limits: { memory: 2Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: nplsa-driver
spec:
  selector: { app.kubernetes.io/component: nplsa-driver }
  ports:
    - { name: http, port: 8000, targetPort: http }
