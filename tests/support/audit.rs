//! Audit events and httplog lines made to order, with a secret planted wherever one can be.

/// No output may hold this.
pub const SECRET: &str = "planted";

/// Times are in milliseconds from noon on 2 March 2026.
#[derive(Clone)]
pub struct Request {
    pub id: String,
    pub verb: &'static str,
    pub path: String,
    pub agent: String,
    pub status: u16,
    pub start: i64,
    pub length: i64,
    /// Suffixes and durations.
    pub latencies: &'static [(&'static str, &'static str)],
    /// Bytes of log lines in its body.
    pub body: usize,
}

fn stamp(ms: i64, format: &str) -> String {
    let noon = jiff::civil::date(2026, 3, 2).at(12, 0, 0, 0);
    (noon + jiff::SignedDuration::from_millis(ms))
        .strftime(format)
        .to_string()
}

impl Request {
    /// A `get` of a pod.
    pub fn new(number: i64, start: i64, length: i64) -> Request {
        Request {
            id: format!("id-{number}"),
            verb: "get",
            path: format!("/api/v1/namespaces/shop/pods/web-{number}"),
            agent: "kubectl/v1.30".to_owned(),
            status: 200,
            start,
            length,
            latencies: &[],
            body: 1,
        }
    }

    pub fn event(&self) -> String {
        let Request {
            id,
            verb,
            path,
            agent,
            status,
            ..
        } = self;
        let [start, end] = [self.start, self.start + self.length].map(|ms| stamp(ms, "%FT%T%.6fZ"));
        let line = r"F0302 12:00:00.000000       1 server.go:1] planted last words\nI0302 12:00:00.900000       1 trace.go:1] Trace[9]: \u0022planted\u0022 (02-Mar-2026 12:00:00.000) (total time: 900ms):\nTrace[9]: [900ms] [900ms] END\n";
        let body = format!(
            r#"{{"data":{{"log":"{}"}},"items":[{{"level":"fatal","ts":"{end}","caller":"a.go:1","msg":"planted"}}],"stageTimestamp":"2026-03-02T13:00:00.000000Z"}}"#,
            line.repeat(self.body.div_ceil(line.len()))
        );
        let latencies = self
            .latencies
            .iter()
            .map(|(name, took)| format!(r#""apiserver.latency.k8s.io/{name}":"{took}","#));
        let latencies: String = latencies.collect();
        format!(
            r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"{id}","stage":"ResponseComplete","requestURI":"{path}?command=planted\u0026a=b","verb":"{verb}","user":{{"username":"planted","uid":"planted","groups":["planted"],"extra":{{"key":["planted"]}}}},"impersonatedUser":{{"username":"planted"}},"sourceIPs":["192.0.2.20","planted"],"userAgent":"{agent}","objectRef":{{"resource":"pods","uid":"planted"}},"responseStatus":{{"metadata":{{}},"message":"planted","reason":"planted","details":{{"name":"planted"}},"code":{status}}},"requestObject":{body},"responseObject":{body},"requestReceivedTimestamp":"{start}","stageTimestamp":"{end}","annotations":{{{latencies}"apiserver.latency.k8s.io/other":"planted","patch.webhook.admission.k8s.io/planted":"1s"}}}}"#
        ) + "\n"
    }

    pub fn httplog(&self) -> String {
        let Request {
            id,
            path,
            agent,
            status,
            length,
            ..
        } = self;
        let (end, verb) = (
            stamp(self.start + length, "%m%d %T%.6f"),
            self.verb.to_uppercase(),
        );
        let failure =
            " statusStack=<\n\tplanted\n > addedInfo=<\n\tlogging error output: \"planted\"\n >";
        format!(
            "I{end}       1 httplog.go:134] \"HTTP\" verb=\"{verb}\" URI=\"{path}?command=planted\" latency=\"{length}ms\" userAgent=\"{agent}\" audit-ID=\"{id}\" srcIP=\"192.0.2.20:4000\" resp={status}{}\n",
            if *status >= 500 { failure } else { "" }
        )
    }

    pub fn block(&self) -> String {
        let Request {
            id,
            path,
            agent,
            start,
            length,
            ..
        } = self;
        let (began, end) = (
            stamp(*start, "%d-%b-%Y %T%.3f"),
            stamp(start + length - 1, "%m%d %T%.6f"),
        );
        let (number, length) = (start + 1, length - 1);
        format!(
            "I{end}       1 trace.go:236] Trace[{number}]: \"Get\" audit-id:{id},url:{path},user-agent:{agent},verb:GET ({began}) (total time: {length}ms):\nTrace[{number}]: [{length}ms] [{length}ms] END\n"
        )
    }
}

/// The requests in the order of their ends, each as `write` has it.
pub fn log_of(requests: &[Request], write: fn(&Request) -> String) -> String {
    let mut requests = Vec::from_iter(requests);
    requests.sort_by_key(|request| request.start + request.length);
    requests.into_iter().map(write).collect()
}
