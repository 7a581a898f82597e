//! Chooses the user name and password of a request.

use std::path::PathBuf;

use ureq::http::Uri;

use super::Status;

pub struct Netrc {
    pub file: PathBuf,
    /// The file must exist, and counts for more than the address.
    pub required: bool,
}

/// Returns `user:password`.
pub fn choose(
    given: Option<&str>,
    netrc: Option<&Netrc>,
    uri: &Uri,
) -> Result<Option<String>, Status> {
    if let Some(given) = given {
        return Ok(Some(given.to_owned()));
    }
    let in_address = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
    let in_address = in_address.map(|(login, _)| {
        percent_encoding::percent_decode_str(login).decode_utf8_lossy().into_owned()
    });
    let Some(netrc) = netrc else { return Ok(in_address) };
    let text = match std::fs::read_to_string(&netrc.file) {
        Ok(text) => text,
        Err(_) if netrc.required => return Err(Status::NO_NETRC),
        Err(_) => return Ok(in_address),
    };
    let in_file = look_up(&text, uri.host().unwrap_or_default());
    Ok(match in_address {
        Some(login) if !netrc.required && (login.contains(':') || in_file.is_none()) => Some(login),
        _ => in_file,
    })
}

fn look_up(netrc: &str, host: &str) -> Option<String> {
    let lines = netrc.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace).map(|word| word.trim_matches('"'));
    let (mut applies, mut user, mut password) = (false, "", "");
    while let Some(word) = words.next() {
        match word {
            "machine" | "default" if applies => break,
            "machine" => applies = words.next()?.eq_ignore_ascii_case(host),
            "default" => applies = true,
            "login" | "password" | "account" => match (word, words.next()?) {
                ("login", value) if applies => user = value,
                ("password", value) if applies => password = value,
                _ => {}
            },
            _ => {}
        }
    }
    applies.then(|| format!("{user}:{password}"))
}
