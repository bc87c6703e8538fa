apiVersion: 1
providers:
  - name: nplsa
    type: file
    options:
      path: /etc/grafana/dashboards
