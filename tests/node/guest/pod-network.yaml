# The least pod network there is: a pod that tells the runtime to use the bridge plugin.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: bridge-cni, namespace: kube-system}
spec:
  selector: {matchLabels: {app: bridge-cni}}
  template:
    metadata: {labels: {app: bridge-cni}}
    spec:
      hostNetwork: true
      terminationGracePeriodSeconds: 0
      tolerations: [{operator: Exists}]
      containers:
        - name: install-cni
          image: busybox:1.37
          args: [sh, -c, 'echo "$NETWORK" >/net.d/10-bridge.conflist && exec busybox sleep inf']
          env:
            - name: NETWORK
              value: >-
                {"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "cni0", "isGateway": true, "ipMasq": true,
                "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
          volumeMounts: [{name: net-d, mountPath: /net.d}]
      volumes:
        - {name: net-d, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
