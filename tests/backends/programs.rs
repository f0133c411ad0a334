//! Starts the real Jaeger and Collector on loopback, with the configurations that we ship.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use opentelemetry_proto::tonic::trace::v1::TracesData;

use crate::otlp::{FlatSpan, flatten};
use crate::skip::skip;

pub struct Programs {
    folder: PathBuf,
    /// Ports are picked before a program binds them, so tests take turns.
    _turn: MutexGuard<'static, ()>,
}

/// Stopped when dropped.
struct Process(Child);

pub struct Jaeger {
    pub grpc: String,
    pub http: String,
    pub query: String,
    _process: Process,
}

pub struct Collector {
    pub grpc: String,
    pub http: String,
    _process: Process,
}

impl Programs {
    pub fn find() -> Option<Self> {
        static TURN: Mutex<()> = Mutex::new(());
        let Some(folder) = env::var_os("KUBE_RETRACE_BACKENDS") else {
            skip("KUBE_RETRACE_BACKENDS is not set; .ci/run builds the back ends and sets it");
            return None;
        };
        Some(Self {
            folder: folder.into(),
            _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner),
        })
    }

    pub fn jaeger(&self) -> Jaeger {
        let [grpc, http, query, query_grpc] = free_addresses();
        let mut command = self.command("jaeger", "examples/jaeger.yaml");
        command.envs([
            ("JAEGER_GRPC_LISTEN", &*grpc),
            ("JAEGER_HTTP_LISTEN", &http),
            ("JAEGER_UI_LISTEN", &query),
            ("JAEGER_QUERY_GRPC_LISTEN", &query_grpc),
            ("OTEL_TRACES_SAMPLER", "always_off"),
        ]);
        let _process = Process::start(&mut command);
        Jaeger {
            grpc,
            http,
            query,
            _process,
        }
    }

    /// `receiver_settings` are paths below `receivers.otlp.protocols`, with their values.
    pub fn collector(&self, backend: &str, receiver_settings: &[String]) -> Collector {
        let [grpc, http] = free_addresses();
        let mut command = self.command("collector", "otel-collector.yaml");
        command.arg("--set=service.telemetry.metrics.level=none");
        for setting in receiver_settings {
            command.arg(format!("--set=receivers.otlp.protocols.{setting}"));
        }
        command.envs([
            ("COLLECTOR_GRPC_LISTEN", &*grpc),
            ("COLLECTOR_HTTP_LISTEN", &http),
            ("BACKEND_ENDPOINT", backend),
        ]);
        let _process = Process::start(&mut command);
        Collector {
            grpc,
            http,
            _process,
        }
    }

    fn command(&self, program: &str, configuration: impl AsRef<Path>) -> Command {
        let mut command = Command::new(self.folder.join(program));
        command
            .env_clear()
            .arg("--config")
            .arg(configuration.as_ref());
        command
    }
}

impl Jaeger {
    /// Every trace that `spans` belong to, as the UI gets it: a warning shows as an attribute.
    pub fn traces_of(&self, spans: &[FlatSpan]) -> Vec<FlatSpan> {
        #[derive(serde::Deserialize)]
        struct Answer {
            result: TracesData,
        }

        let mut trace_ids: Vec<_> = spans.iter().map(|flat| &flat.span.trace_id).collect();
        trace_ids.dedup();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        #[expect(deprecated, reason = "ring is the only provider that is built")]
        let no_tls = rustls::ClientConfig::builder()
            .with_root_certificates(rustls::RootCertStore::empty())
            .with_no_client_auth();
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(no_tls)
            .no_proxy()
            .build()
            .unwrap();
        flatten(trace_ids.into_iter().flat_map(|trace_id| {
            let url = format!(
                "http://{}/api/v3/traces/{}",
                self.query,
                const_hex::encode(trace_id)
            );
            let body = runtime.block_on(async {
                client
                    .get(url)
                    .send()
                    .await?
                    .error_for_status()?
                    .bytes()
                    .await
            });
            let answer: Answer = serde_json::from_slice(&body.unwrap()).unwrap();
            answer.result.resource_spans
        }))
    }
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut process = Self(command.stderr(Stdio::piped()).spawn().unwrap());
        let log = BufReader::new(process.0.stderr.take().unwrap());
        let mut lines = log
            .lines()
            .map_while(Result::ok)
            .inspect(|line| eprintln!("{line}"));
        assert!(
            lines.any(|line| line.contains("Everything is ready")),
            "{command:?} did not start"
        );
        thread::spawn(move || lines.count());
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have exited already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn free_addresses<const N: usize>() -> [String; N] {
    let listeners = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    listeners.map(|listener| listener.local_addr().unwrap().to_string())
}
