# Tempo on one machine, after the example configuration of Tempo 2.8. It has not been run.
#
#   tempo -config.file=examples/tempo.yaml

server:
  http_listen_port: 3200
distributor:
  receivers:
    otlp:
      protocols:
        grpc:
          endpoint: localhost:4317 # 0.0.0.0:4317 in a container
storage:
  trace:
    backend: local
    wal: {path: /var/tempo/wal}
    local: {path: /var/tempo/blocks}
