#!/usr/bin/env bash
# Builds the guest: Debian with containerd, kubeadm, the kubelet and the control plane's images.
set -euo pipefail
# shellcheck source=tests/node/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=tests/node/images.sh
source "$root/tests/node/images.sh"
kubernetes=1.34.3
tools=$cache/kubernetes-$kubernetes
guest=$work/rootfs

# image NAME ENTRYPOINT_JSON PROGRAM...
image() {
  local folder
  folder=$(mktemp --directory)
  copy_programs "$guest" "$folder" "${@:3}"
  pack_image "$folder" "$1" "{\"Entrypoint\": $2, \"Env\": [\"PATH=/usr/local/bin\"]}" "$guest/images/${3##*/}-${1##*:}.tar"
}

say "fetching Kubernetes and building CoreDNS"
[[ -x $tools/bin/kubelet ]] || micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
  "kubernetes-server=$kubernetes" "kubernetes-node=$kubernetes" "kubernetes-client=$kubernetes"
CGO_ENABLED=0 go -C "$root/tests/node/coredns" build -buildvcs=false -o "$backends/coredns" .

say "installing Debian"
rm --recursive --force "$guest"
mkdir --parents "$work"
mmdebstrap --quiet --variant=apt --include=systemd-sysv,udev,dbus,linux-image-cloud-amd64,kmod,procps,iproute2 \
  --include=containerd,containernetworking-plugins,etcd-server,nftables,iptables,busybox-static,socat,curl,jq,prometheus,ca-certificates \
  trixie "$guest"
cp "$guest"/boot/vmlinuz-* "$work/vmlinuz"
cp "$guest"/boot/initrd.img-* "$work/initrd.img"
cp --recursive "$root/tests/node/rootfs/." "$guest"
systemctl --root "$guest" --quiet enable kubelet scenario systemd-networkd
systemctl --root "$guest" --quiet mask etcd prometheus nftables getty@ serial-getty@ {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim}.timer

say "making the images"
cp "$tools"/bin/kube{adm,ctl,let,-apiserver,-controller-manager,-scheduler,-proxy} "$backends/coredns" "$guest/usr/local/bin"
for program in kube-apiserver kube-controller-manager kube-scheduler; do
  image "registry.k8s.io/$program:v$kubernetes" null "/usr/local/bin/$program"
done
image "registry.k8s.io/kube-proxy:v$kubernetes" null /usr/local/bin/kube-proxy /usr/sbin/nft
image registry.k8s.io/etcd:3.5.16-0 null /usr/bin/etcd
image registry.k8s.io/coredns/coredns:v1.12.1 '["coredns"]' /usr/local/bin/coredns
image registry.k8s.io/pause:3.10.1 '["busybox", "sleep", "inf"]' /usr/bin/busybox
image docker.io/library/busybox:1.37 '["busybox"]' /usr/bin/busybox
rm "$guest"/usr/local/bin/{kube-*,coredns}

mke2fs -q -F -t ext4 -m 0 -d "$guest" "$work/root.raw" 12G
qemu-img convert -O qcow2 "$work/root.raw" "$work/installed.qcow2"
rm --recursive "$work/root.raw" "$guest"
boot installed import-images
