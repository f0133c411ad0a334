# A version tag publishes the archives and the image. A run that is started by hand only builds and tries them.
# It does not use cargo-dist, which needs the repository's address in Cargo.toml and builds no image.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04, image: amd64 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm, image: arm64 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          # With the C runtime linked in, it needs no Visual C++ redistributable.
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe, rustflags: -Ctarget-feature=+crt-static }
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/kube-retrace${{ matrix.suffix }}
    steps:
      # The binary embeds the rules and the report's script, so their line ends must not change.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      # The image has no C library, so a binary that runs in it is static.
      - name: Build the image, and take its binary
        if: matrix.image
        env:
          ARCH: ${{ matrix.image }}
        run: |
          image=localhost/kube-retrace:$ARCH
          docker build --tag "$image" --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --name trial --network none --volume "$PWD/examples:/examples:ro" "$image" /examples/kubeadm-1.34
          mkdir --parents "$(dirname "$BINARY")" dist
          docker cp trial:/kube-retrace "$BINARY"
          docker save --output "dist/image-$ARCH.tar" "$image"
      - name: Build the binary
        if: ${{ !matrix.image }}
        env:
          RUSTFLAGS: ${{ matrix.rustflags }}
        run: |
          rust=$(awk -F '"' '/^rust-version = / { print $2 }' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --target "$TARGET" --no-self-update
          cargo "+$rust" build --release --locked --bin kube-retrace --target "$TARGET"

      - name: Try the binary through the Action
        uses: ./
        with:
          binary: ${{ env.BINARY }}
          logs: examples/kubeadm-1.34
          baseline: examples/slow-pull-1.34
          max-regression: 10
          artifact: report-${{ matrix.target }}
      - run: .github/scripts/package.sh "$BINARY" "$TARGET" dist
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error
          retention-days: 7

  # The only job that may write. It runs none of the repository's code, and none of its dependencies'.
  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: dist-*
          merge-multiple: true
      - run: sha256sum --check --strict ./*.sha256
      - name: Push the image
        env:
          TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for arch in amd64 arm64; do
            docker load --input "image-$arch.tar"
            docker tag "localhost/kube-retrace:$arch" "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          files=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME
          gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$PRERELEASE" --title "$GITHUB_REF_NAME" \
            --notes "See [how to install]($files/docs/install.md) and [how to upgrade]($files/CHANGELOG.md)." \
            kube-retrace-*.tar.gz kube-retrace-*.tar.gz.sha256
