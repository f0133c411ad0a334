# The claim that the fleet's Job reads.
apiVersion: v1
kind: PersistentVolume
metadata: {name: ci-bundles}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadOnlyMany], hostPath: {path: /srv/runs}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: ci-bundles}
spec: {resources: {requests: {storage: 1Gi}}, accessModes: [ReadOnlyMany], volumeName: ci-bundles}
