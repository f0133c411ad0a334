//! The built binary against scripted servers, over both protocols.

#[path = "../support/certificates.rs"]
mod certificates;
mod delivery;
mod file;
#[cfg(unix)]
mod old_files;
#[path = "../support/otlp.rs"]
mod otlp;
#[path = "../support/server.rs"]
mod server;
mod settings;
mod tls;
mod wrong_endpoint;
