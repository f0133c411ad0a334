//! Certificates, read and checked once, in the form that each transport needs.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, client::WantsClientCert};
use tonic::transport::{ClientTlsConfig, Identity};

use super::error::ConfigError;

pub(crate) struct Tls {
    pub(super) http: ClientConfig,
    pub(super) grpc: ClientTlsConfig,
}

impl Tls {
    /// Trusts only `authority` if given, else the system's roots. `client` is a certificate and
    /// its key. All are PEM files.
    pub(crate) fn load(
        authority: Option<&Path>,
        client: Option<(&Path, &Path)>,
    ) -> Result<Self, ConfigError> {
        let roots = match authority {
            Some(path) => roots_in(path)?,
            None => system_roots()?,
        };
        let grpc = ClientTlsConfig::new().trust_anchors(roots.roots.clone());
        let http = trusting(roots);
        let Some((certificate_path, key_path)) = client else {
            let http = http.with_no_client_auth();
            return Ok(Self { http, grpc });
        };

        let (certificate_pem, key_pem) = (read(certificate_path)?, read(key_path)?);
        let chain = certificates(certificate_path, &certificate_pem)?;
        let key = PrivateKeyDer::from_pem_slice(&key_pem).map_err(|_| {
            ConfigError::new(key_path.display(), "holds no unencrypted PEM private key")
        })?;
        let http = http.with_client_auth_cert(chain, key).map_err(|error| {
            let problem = format!("is not a key for {}: {error}", certificate_path.display());
            ConfigError::new(key_path.display(), problem)
        })?;
        let grpc = grpc.identity(Identity::from_pem(certificate_pem, key_pem));
        Ok(Self { http, grpc })
    }

    /// For plain HTTP. Left to itself, reqwest loads the system's roots, which a minimal image
    /// lacks.
    pub(super) fn trusting_nobody() -> ClientConfig {
        trusting(RootCertStore::empty()).with_no_client_auth()
    }
}

// Written out so that the private key is never printed.
impl fmt::Debug for Tls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tls").finish_non_exhaustive()
    }
}

fn trusting(roots: RootCertStore) -> ConfigBuilder<ClientConfig, WantsClientCert> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is much lighter to build than AWS-LC"
    )]
    let provider = rustls::crypto::ring::default_provider();
    ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default protocol versions")
        .with_root_certificates(roots)
}

fn roots_in(path: &Path) -> Result<RootCertStore, ConfigError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(path, &read(path)?)?);
    if roots.is_empty() {
        return Err(ConfigError::new(
            path.display(),
            "holds no valid certificate",
        ));
    }
    Ok(roots)
}

fn system_roots() -> Result<RootCertStore, ConfigError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        let problem = "is needed for https, because this system has no trusted certificates";
        return Err(ConfigError::new("--certificate", problem));
    }
    Ok(roots)
}

fn certificates(path: &Path, pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, ConfigError> {
    CertificateDer::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|certificates| !certificates.is_empty())
        .ok_or_else(|| ConfigError::new(path.display(), "holds no PEM certificate"))
}

fn read(path: &Path) -> Result<Vec<u8>, ConfigError> {
    std::fs::read(path)
        .map_err(|error| ConfigError::new(path.display(), format!("cannot be read: {error}")))
}
