# A leader and a standby. Kafka, Redis and the Secret are yours to provide: see docs/deployment.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nplsa
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: &labels { app.kubernetes.io/name: nplsa }
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add NPLSA_* variables
      terminationGracePeriodSeconds: 30 # the last checkpoint may be retried for 15 s
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      initContainers:
        # Numba reads its cache only from a writable directory, and the root file system is read-only.
        - name: copy-kernels
          image: &image registry.example/nplsa:0.2.0
          command: [cp, -R, /home/nplsa/kernels, /tmp/]
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: &mounts
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: nplsa
          image: *image
          args: [run, "kafka://kafka:9092/posts"]
          env:
            - { name: NPLSA_LISTEN, value: "0.0.0.0:8000" }
            - { name: NUMBA_CACHE_DIR, value: /tmp/kernels }
            - name: NPLSA_TOKEN
              valueFrom:
                secretKeyRef: { name: nplsa, key: token }
            - name: NPLSA_STATE # it may hold a password
              valueFrom:
                secretKeyRef: { name: nplsa, key: state }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext: *restricted
          volumeMounts: *mounts
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: nplsa
spec:
  selector: { app.kubernetes.io/name: nplsa }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
# For Prometheus, which must reach each pod, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: nplsa-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: nplsa }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nplsa
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: nplsa }
