# kube-retrace -> Collector -> Jaeger. From the top of the repository:
#
#   docker compose -f examples/compose.yaml up --detach
#   kube-retrace export examples/cluster-1.29 --ui http://localhost:16686
#
# The tests run both mounted configurations with these versions, but outside containers.
# This file itself has not been run.

name: kube-retrace

services:
  collector:
    image: otel/opentelemetry-collector:0.165.0
    command: [--config, /etc/otel-collector.yaml]
    environment:
      COLLECTOR_GRPC_LISTEN: 0.0.0.0:4317
      COLLECTOR_HTTP_LISTEN: 0.0.0.0:4318
      BACKEND_ENDPOINT: jaeger:4317
    volumes:
      - ../otel-collector.yaml:/etc/otel-collector.yaml:ro
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
    depends_on: [jaeger]

  jaeger:
    image: jaegertracing/jaeger:2.17.0
    command: [--config, /etc/jaeger.yaml]
    environment:
      JAEGER_GRPC_LISTEN: 0.0.0.0:4317
      JAEGER_UI_LISTEN: 0.0.0.0:16686
      # Otherwise Jaeger traces its own queries.
      OTEL_TRACES_SAMPLER: always_off
    volumes:
      - ./jaeger.yaml:/etc/jaeger.yaml:ro
    ports:
      - 127.0.0.1:16686:16686
