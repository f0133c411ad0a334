//! What a line can say of a cluster's start-up. The rows in `component/` give each line its signal.

/// The order in which a cluster comes up. Work waits only for work of its own or a lower rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Host,
    Runtime,
    /// What comes before the kubelet can run: certificates, manifests and images.
    Install,
    Kubelet,
    Store,
    Api,
    Controllers,
    Register,
    Network,
    Dns,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Signal {
    /// A change in the life of the daemon that the note names.
    Daemon(Life),
    /// These three pair up by the note's subject.
    Starts(&'static Activity),
    Ends(&'static Activity),
    Fails(&'static Activity),
    /// One try at the work has failed with the detail, and another will follow.
    Retries(&'static Activity),
    /// The subject is the id of a container that is being stopped on purpose.
    ContainerStopping,
    /// The subject is a container's id, and the detail its exit status.
    ContainerExited,
    /// The subject is the node's name.
    Registered,
    Reaches(NodeMilestone),
    /// The controllers, which began to start when their manager got its lease, all work.
    ControllersRun,
    /// The node cannot be Ready, for want of a pod network.
    NoNetwork,
    /// An installer begins this step, which lasts until its next.
    Step(&'static str),
    /// The first step of an installer that brings its own machine up. Nothing earlier is part of it.
    FirstStep(&'static str),
    Verdict(Verdict),
    /// The subject took the note's time. When, the line does not say.
    Took,
    /// The detail is the true time, which gives the zone of the line's stamp.
    TrueTime,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Life {
    /// Its supervisor will not start it yet.
    Held,
    /// Its supervisor is about to start it.
    Launching,
    /// Its supervisor has started it. That may be logged long after the launch.
    Launched,
    /// Its supervisor has started it at this very moment, by a clock of its own.
    Forked,
    /// Its own first line.
    Began,
    Up,
    /// The detail is its last words.
    Died,
    /// Its supervisor saw it fail.
    Exited,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    /// The installer has finished, and nothing more is waited for.
    Done,
    /// The installer has given up, and will not try again.
    Aborted,
    /// One try has failed.
    TryFailed,
    /// The server is up. It counts only where no kubelet says more.
    ServerUp,
    /// The machine's supervisor finds the node Ready.
    MachineReady,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NodeMilestone {
    RuntimeReady,
    KubeletStarted,
    EtcdStarted,
    ApiserverStarted,
    Registered,
    Ready,
    DnsStarted,
}

/// Work that one line starts and another ends.
#[derive(Debug)]
pub(crate) struct Activity {
    pub name: &'static str,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    /// Work on a node that later work waits for.
    Node(Rank),
    /// It goes on beside other work, and explains only the gaps before work of these ranks.
    Background(Rank, Rank),
    /// Work on a node that nothing is known to wait for.
    Aside,
    /// The subject is `namespace/pod`. The end's detail is the id of the sandbox.
    Sandbox,
    /// The subject is `sandbox id/container`. The end's detail is the id of the container.
    CreateContainer,
    /// The subject is the id of a container.
    StartContainer,
    /// The subject is an image. No line says which pod it is for.
    Pull,
}

impl Rank {
    /// What a stage of this rank starts.
    pub fn noun(self) -> &'static str {
        match self {
            Rank::Host => "machine",
            Rank::Runtime => "runtime",
            Rank::Install => "distribution",
            Rank::Kubelet => "kubelet",
            Rank::Store => "etcd",
            Rank::Api => "API",
            Rank::Controllers => "controller manager",
            Rank::Register => "node",
            Rank::Network => "pod network",
            Rank::Dns => "DNS",
        }
    }
}

impl NodeMilestone {
    pub fn name(self) -> &'static str {
        match self {
            NodeMilestone::RuntimeReady => "runtime_ready",
            NodeMilestone::KubeletStarted => "kubelet_started",
            NodeMilestone::EtcdStarted => "etcd_container_started",
            NodeMilestone::ApiserverStarted => "apiserver_container_started",
            NodeMilestone::Registered => "node_registered",
            NodeMilestone::Ready => "node_ready",
            NodeMilestone::DnsStarted => "dns_started",
        }
    }
}

impl Activity {
    pub const fn new(name: &'static str, scope: Scope) -> Activity {
        Activity { name, scope }
    }
}
