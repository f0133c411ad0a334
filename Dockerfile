# A static binary, the public CA certificates and an empty /tmp, and nothing else:
#
#   docker build --tag localhost/kube-retrace:0.1.0 .
#
# A release takes its Linux binaries from this image. docs/install.md says what has been run.

FROM docker.io/library/rust:1.95-alpine AS build
RUN apk add --no-cache ca-certificates musl-dev
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin kube-retrace
# The text of an archive is unpacked in /tmp. COPY keeps the mode only of what is inside a folder.
RUN mkdir -p /image && mkdir -m 1777 /image/tmp

FROM scratch
COPY --from=build /image/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/target/release/kube-retrace /kube-retrace
# A node's pod logs are root's, so the manifests that follow them ask for uid 0.
USER 65532:65532
ENTRYPOINT ["/kube-retrace"]
