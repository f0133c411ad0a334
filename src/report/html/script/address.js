// The view of each cluster, kept in the address so that a link, a reload and Back all return to it.
// What the address holds is untrusted: it is only ever compared with, or shown as, text.

/** Every part of a view is text, and empty when it is not set. */
const WHOLE_LOG = { from: "", to: "", stall: "", client: "", resource: "", q: "", open: "" };

class Address {
  /** The typing, scrolling or stepping that made the last entry of the history. */
  static gesture = null;

  /** `#client=kubelet` is of the first cluster, and `#2.client=kubelet` of the second. */
  constructor(cluster, isAlone) {
    this.cluster = isAlone ? "" : String(cluster);
    this.prefix = cluster > 1 ? `${cluster}.` : "";
  }

  /** Whether a link leads to this cluster: the address holds the views of all, and names the last one used. */
  get isCurrent() {
    return new URLSearchParams(location.hash.slice(1)).get("cluster") === this.cluster;
  }

  read() {
    Address.gesture = null;
    const parameters = new URLSearchParams(location.hash.slice(1));
    return Object.fromEntries(Object.keys(WHOLE_LOG).map((key) => [key, parameters.get(this.prefix + key) ?? ""]));
  }

  /** One gesture makes one entry, however many changes it has. */
  write(view, gesture) {
    const parameters = new URLSearchParams(location.hash.slice(1));
    for (const [key, value] of Object.entries(view)) {
      if (value) parameters.set(this.prefix + key, value);
      else parameters.delete(this.prefix + key);
    }
    if (this.cluster) parameters.set("cluster", this.cluster);
    const hash = parameters.toString().replace(/%3A|%2F/g, decodeURIComponent);
    if (hash === location.hash.slice(1)) return;
    const goesOn = gesture && gesture === Address.gesture;
    Address.gesture = gesture;
    history[goesOn ? "replaceState" : "pushState"]({ isOwn: true }, "", `#${hash}`);
  }
}
