//! Why a transfer failed. Scripts expect libcurl's numbers and words.

use std::io::ErrorKind;

#[derive(Clone, Copy, PartialEq)]
pub struct Status(pub u32, pub &'static str);

impl Status {
    pub const OK: Self = Self(0, "No error");
    pub const UNSUPPORTED_PROTOCOL: Self = Self(1, "Unsupported protocol");
    pub const BAD_URL: Self = Self(3, "URL using bad/illegal format or missing URL");
    pub const BAD_PROXY: Self = Self(5, "Could not resolve proxy name");
    const NO_HOST: Self = Self(6, "Could not resolve hostname");
    const NO_CONNECTION: Self = Self(7, "Could not connect to server");
    const PARTIAL: Self = Self(18, "Transferred a partial file");
    pub const HTTP_ERROR: Self = Self(22, "HTTP response code said error");
    pub const WRITE_FAILED: Self = Self(23, "Failed writing received data to disk/application");
    pub const NO_NETRC: Self = Self(26, "Failed to open/read local data from file/application");
    const TIMEOUT: Self = Self(28, "Timeout was reached");
    pub const TLS_FAILED: Self = Self(35, "SSL connect error");
    pub const UNREADABLE_FILE: Self = Self(37, "Could not read a file:// file");
    const REDIRECTS: Self = Self(47, "Number of redirects hit maximum amount");
    const RECEIVE_FAILED: Self = Self(56, "Failure when receiving data from the peer");
    pub const UNTRUSTED: Self = Self(60, "SSL peer certificate or SSH remote key was not OK");
    pub const BAD_AUTHORITIES: Self =
        Self(77, "Problem with the SSL CA cert (path? access rights?)");

    pub(super) fn of(error: &ureq::Error) -> Self {
        use ureq::Error;
        let of_tls = |error: &rustls::Error| match error {
            rustls::Error::InvalidCertificate(_) => Self::UNTRUSTED,
            _ => Self::TLS_FAILED,
        };
        match error {
            Error::BadUri(_) | Error::Http(_) => Self::BAD_URL,
            Error::HostNotFound => Self::NO_HOST,
            Error::ConnectionFailed | Error::ConnectProxyFailed(_) => Self::NO_CONNECTION,
            Error::Timeout(_) => Self::TIMEOUT,
            Error::TooManyRedirects => Self::REDIRECTS,
            Error::Tls(_) => Self::TLS_FAILED,
            Error::Rustls(error) => of_tls(error),
            Error::Io(error) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                Some(error) => of_tls(error),
                None => match error.kind() {
                    ErrorKind::ConnectionRefused
                    | ErrorKind::HostUnreachable
                    | ErrorKind::NetworkUnreachable => Self::NO_CONNECTION,
                    ErrorKind::TimedOut => Self::TIMEOUT,
                    ErrorKind::UnexpectedEof => Self::PARTIAL,
                    _ if error.to_string().contains("lookup address") => Self::NO_HOST,
                    _ => Self::RECEIVE_FAILED,
                },
            },
            _ => Self::RECEIVE_FAILED,
        }
    }
}
