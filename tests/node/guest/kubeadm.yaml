# kubeadm's defaults, but for etcd's version, nftables, and limits that suit an emulated CPU.
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: patches}
timeouts:
  kubeletHealthCheck: 15m
  controlPlaneComponentHealthCheck: 15m
  kubernetesAPICall: 5m
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
networking: {podSubnet: 10.244.0.0/16}
etcd: {local: {imageTag: 3.5.16-0}}
apiServer: {extraArgs: []}
controllerManager:
  extraArgs: &lease
    - {name: leader-elect-lease-duration, value: 60s}
    - {name: leader-elect-renew-deadline, value: 55s}
scheduler: {extraArgs: *lease}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
