//! Signs that no words state. `assemble/diagnosis` reads them from operations and from timing.

use super::faults::*;
use super::row::*;
use crate::model::cause::Layer::*;
use crate::model::cause::Proof::*;
use crate::model::cause::{Fault, Layer, Proof, Signature};
use crate::model::time::SECOND;

/// `sign` says for the manual what it is.
const fn inferred(
    fault: &'static Fault,
    proof: Proof,
    harms: Layer,
    sign: &'static str,
) -> Signature {
    row(fault, proof, ANY, &[], sign, "").harms(harms).guess()
}

pub(crate) static COMMIT_WAIT: Signature = inferred(
    &SLOW_COMMIT,
    Over(3 * SECOND),
    Etcd,
    "waits of 500 ms or more for raft, in a stall or again and again",
);
pub(crate) static SLOW_IN_MEMORY: Signature = inferred(
    &CPU_STARVATION,
    Hint,
    Host,
    "a slow step in etcd's memory, for few keys",
);
pub(crate) static LARGE_LIST: Signature = inferred(
    &CLIENT_OVERLOAD,
    Lasting(0, 3),
    Api,
    "one client's repeated slow lists of thousands of objects",
);
pub(crate) static LOAD_ROSE: Signature = inferred(
    &CLIENT_OVERLOAD,
    Over(SECOND),
    Api,
    "one client's load rose before a stall, in the audit log or httplog",
);
pub(crate) static SLOW_WEBHOOK: Signature = inferred(
    &WEBHOOK,
    Over(10 * SECOND),
    AddOn,
    "webhook calls that take seconds",
);
pub(crate) static SHORT_LIFE: Signature = inferred(
    &SANDBOX_CHURN,
    Lasting(0, 2),
    Runtime,
    "etcd told to stop within minutes of each start",
);
pub(crate) static LONG_PULL: Signature = Signature {
    is_guess: false,
    ..inferred(
        &SLOW_PULL,
        Harm,
        AddOn,
        "pulls that take over a minute and half of a start-up",
    )
};

pub(super) static ALL: &[&Signature] = &[
    &COMMIT_WAIT,
    &SLOW_IN_MEMORY,
    &SLOW_WEBHOOK,
    &SHORT_LIFE,
    &LONG_PULL,
];
