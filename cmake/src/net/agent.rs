//! Sets up the HTTP client: whom it trusts, its proxy and its time limits.

use std::sync::Arc;

use ureq::config::RedirectAuthHeaders;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::{Status, TlsVersion, Transfer};

pub fn build(transfer: &Transfer) -> Result<Agent, Status> {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .user_agent(concat!("offconf/", env!("CARGO_PKG_VERSION")))
        .max_redirects(30)
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .timeout_global(transfer.timeout)
        .timeout_per_read(transfer.inactivity_timeout)
        .timeout_per_write(transfer.inactivity_timeout)
        .proxy(proxy(transfer).map_err(|_| Status::BAD_PROXY)?)
        .tls_config(tls(transfer)?);
    Ok(config.build().new_agent())
}

fn tls(transfer: &Transfer) -> Result<TlsConfig, Status> {
    #[expect(deprecated, reason = "its successor takes minutes to compile")]
    let mut provider = rustls::crypto::ring::default_provider();
    if transfer.tls_version == TlsVersion::V1_3 {
        provider.cipher_suites.retain(|suite| suite.tls13().is_some());
    }
    let (file, folder) = (transfer.authorities.as_deref(), transfer.authority_folder.as_deref());
    let found = match (file, folder) {
        (None, None) => rustls_native_certs::load_native_certs(),
        _ => rustls_native_certs::load_certs_from_paths(file, folder),
    };
    if found.certs.is_empty() && !transfer.skip_verification && transfer.url.starts_with("https:") {
        return Err(Status::BAD_AUTHORITIES);
    }
    let roots = found.certs.iter().map(|root| Certificate::from_der(root).to_owned());
    let config = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .disable_verification(transfer.skip_verification);
    Ok(config.build())
}

fn proxy(transfer: &Transfer) -> Result<Option<Proxy>, ureq::Error> {
    let Some(address) = &transfer.proxy else { return Ok(None) };
    let given = Proxy::new(address)?;
    let secure = given.protocol() == ProxyProtocol::Https;
    let mut proxy = Proxy::builder(given.protocol()).host(given.host());
    proxy = proxy.port(given.uri().port_u16().unwrap_or(if secure { 443 } else { 1080 }));
    if let Some(user) = given.username() {
        proxy = proxy.username(user).password(given.password().unwrap_or_default());
    }
    // As for curl, a name stands for itself and for every host below it.
    for name in transfer.no_proxy.split(',').map(|name| name.trim().trim_start_matches('.')) {
        if !name.is_empty() {
            proxy = proxy.no_proxy(name).no_proxy(&format!(".{name}"));
        }
    }
    proxy.build().map(Some)
}
