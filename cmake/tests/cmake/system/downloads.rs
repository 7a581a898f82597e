//! Transfers, against a server on the loopback address.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::interpreter;
use crate::peers::same_as_cmake;

/// Answers by the path: `/hello`, `/moved`, `/cut`, and `/echo` for some headers and the body.
fn answer(stream: &mut (impl Read + Write)) -> std::io::Result<()> {
    let mut reader = BufReader::new(&mut *stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |wanted: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("", |(_, value)| value)
    };
    let mut sent = String::new();
    reader.take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut sent)?;
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let (status, body) = match path {
        "/hello" | "/cut" => ("200 OK", "hello".to_owned()),
        "/moved" => ("302 Found\r\nLocation: /hello", String::new()),
        "/echo" => (
            "200 OK",
            [header("authorization"), header("range"), header("x-mine"), &sent].join("|"),
        ),
        _ => ("404 Not Found", "gone".to_owned()),
    };
    let length = body.len() + usize::from(path == "/cut");
    write!(
        stream,
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
    )?;
    stream.flush()
}

/// Starts a server, and returns its host and port.
fn serve(tls: Option<Arc<ServerConfig>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = match &tls {
                Some(tls) => answer(&mut StreamOwned::new(
                    ServerConnection::new(tls.clone()).unwrap(),
                    stream,
                )),
                None => answer(&mut stream),
            };
        }
    });
    address
}

/// Writes `<name>.pem`, for this address, and returns a TLS 1.2 server's settings.
fn certify(folder: &Path, name: &str, address: &str) -> Arc<ServerConfig> {
    let line = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout key \
         -out {name}.pem -addext subjectAltName=IP:{address} -addext basicConstraints=CA:FALSE"
    );
    let made = Command::new("openssl").args(line.split(' ')).current_dir(folder).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let certificate = CertificateDer::from_pem_file(folder.join(format!("{name}.pem"))).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("key")).unwrap();
    #[expect(deprecated, reason = "it is the provider that downloads use")]
    let builder =
        ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS12]).unwrap();
    Arc::new(builder.with_no_client_auth().with_single_cert(vec![certificate], key).unwrap())
}

#[test]
fn plain_transfers_are_as_in_cmake() {
    let script = r#"
        set(ENV{no_proxy} 127.0.0.1)
        file(WRITE netrc "machine other login no password no\n"
          "machine 127.0.0.1 login me password pw\n")
        file(WRITE "local file" 0123456789)
        set(local "file://${CMAKE_CURRENT_SOURCE_DIR}")
        set(md5 5D41402ABC4B2A76B9719D911017C592)
        foreach(call "http://SERVER/hello;EXPECTED_MD5;${md5}"
            "http://SERVER/gone;EXPECTED_HASH;MD5=${md5}"
            http://SERVER/gone http://SERVER/moved "http://SERVER/hello"
            http://a:b@SERVER/echo
            "http://SERVER/echo;USERPWD;c:d;HTTPHEADER;X-Mine: yes;RANGE_START;0;RANGE_END;3"
            "http://SERVER/echo;NETRC;REQUIRED;NETRC_FILE;netrc" "${local}/missing"
            "${local}/local%20file;RANGE_START;2;RANGE_END;4")
          list(POP_FRONT call url)
          file(DOWNLOAD ${url} out/saved STATUS status ${call})
          file(READ out/saved content)
          message("${url}: ${status} [${content}]")
        endforeach()
        file(DOWNLOAD http://SERVER/cut STATUS cut)
        file(UPLOAD "local file" http://SERVER/echo STATUS status LOG log)
        string(REGEX MATCH "[|]+[0-9]+" answer "${log}")
        message("${cut} ${status} ${answer}")"#;
    assert_eq!(same_as_cmake(script.replace("SERVER", &serve(None))).code, 0);
}

#[test]
fn certificates_are_verified() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    let right = serve(Some(certify(folder, "right", "127.0.0.1")));
    let wrong = serve(Some(certify(folder, "wrong", "127.0.0.2")));
    for (server, options, code) in [
        (&right, "TLS_CAINFO right.pem", "0"),
        (&right, "", "60"),
        (&right, "TLS_CAINFO wrong.pem", "60"),
        (&wrong, "TLS_CAINFO wrong.pem", "60"),
        (&wrong, "TLS_VERIFY OFF", "0"),
        (&right, "TLS_CAINFO right.pem TLS_VERSION 1.3", "35"),
        (&right, "TLS_CAINFO missing.pem", "77"),
    ] {
        let mut cx = interpreter(folder);
        let script =
            format!("file(DOWNLOAD https://{server}/hello saved STATUS status LOG log {options})");
        cx.evaluate(&script.into()).unwrap();
        assert!(
            cx.value("status").text().starts_with(&format!("{code};")),
            "{options}: {}",
            cx.value("log")
        );
        assert_eq!(std::fs::read(folder.join("saved")).unwrap() == b"hello", code == "0");
    }
}

#[test]
fn a_download_with_the_wrong_hash_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let mut cx = interpreter(folder.path());
    let script =
        format!("file(DOWNLOAD http://{}/hello saved EXPECTED_HASH SHA256=00)", serve(None));
    cx.evaluate(&script.into()).unwrap();
    assert!(cx.has_failed());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
