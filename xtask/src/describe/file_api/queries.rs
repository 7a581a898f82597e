//! What clients and the project ask for.

use std::collections::BTreeMap;

use camino::Utf8Path;
use offconf_cmake::tool::FILE_API_KINDS;
use offconf_cmake::{Arg, Interpreter, bail, command_line};
use offconf_probes::Host;
use serde_json::{Map, Value};

/// In the build directory.
pub const FOLDER: &str = ".cmake/api/v1";

/// An object's name, with its major and minor version.
pub type Kind = (&'static str, u64, u64);

pub struct Queries {
    /// By the names of their files and folders.
    pub named: BTreeMap<String, Query>,
    pub of_project: Vec<Kind>,
}

pub enum Query {
    Object(Kind),
    Mistake(String),
    Client(BTreeMap<String, Query>),
    /// A `query.json`, with the members that its reply repeats.
    Stateful {
        echoed: Map<String, Value>,
        requests: Box<Query>,
    },
    List(Vec<Query>),
}

impl Queries {
    /// Those of the build directory, and those that the user makes of every project.
    pub fn read(host: &Host, build: &Utf8Path) -> Queries {
        let users = command_line::config_folder(|name| host.var(name));
        let mut named = BTreeMap::new();
        for folder in users
            .map(|it| Utf8Path::new(&it).join("api/v1"))
            .into_iter()
            .chain([build.join(FOLDER)])
        {
            named.extend(read_folder(host, &folder.join("query"), false));
        }
        Queries { named, of_project: Vec::new() }
    }

    pub fn add_projects_own(&mut self, cx: &Interpreter) {
        self.of_project.extend(cx.existing_state::<OfProject>().into_iter().flat_map(|it| &it.0));
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.of_project.is_empty()
    }
}

fn read_folder(host: &Host, folder: &Utf8Path, is_clients: bool) -> BTreeMap<String, Query> {
    let query = |name: String| {
        let path = folder.join(&name);
        let known =
            FILE_API_KINDS.into_iter().find(|(kind, major, _)| name == format!("{kind}-v{major}"));
        let query = match known {
            Some(kind) => Query::Object(kind),
            None if !is_clients && name.starts_with("client-") => {
                Query::Client(read_folder(host, &path, true))
            }
            None if is_clients && name == "query.json" => {
                read_stateful(host, &path).unwrap_or_else(Query::Mistake)
            }
            None => Query::Mistake("unknown query file".to_owned()),
        };
        (name, query)
    };
    host.list(folder).into_iter().map(query).collect()
}

fn read_stateful(host: &Host, path: &Utf8Path) -> Result<Query, String> {
    let bytes = host.read(path).map_err(|error| error.to_string())?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let Value::Object(mut echoed) =
        serde_json::from_slice(bytes).map_err(|error| error.to_string())?
    else {
        return Err("query root is not an object".to_owned());
    };
    echoed.retain(|key, _| key == "client" || key == "requests");
    let requests = match echoed.get("requests") {
        Some(Value::Array(all)) => Query::List(
            all.iter().map(|it| request(it).map_or_else(Query::Mistake, Query::Object)).collect(),
        ),
        Some(_) => Query::Mistake("'requests' member is not an array".to_owned()),
        None => Query::Mistake("'requests' member missing".to_owned()),
    };
    Ok(Query::Stateful { echoed, requests: Box::new(requests) })
}

fn request(request: &Value) -> Result<Kind, String> {
    let name = request["kind"].as_str().ok_or("'kind' member missing")?;
    let kind = FILE_API_KINDS.into_iter().find(|kind| kind.0 == name);
    let kind = kind.ok_or_else(|| format!("unknown request kind '{name}'"))?;
    let versions = match &request["version"] {
        Value::Null => return Err("'version' member missing".to_owned()),
        Value::Array(versions) => versions,
        one => std::slice::from_ref(one),
    };
    let is_met = |version: &Value| {
        let major = version.as_u64().or(version["major"].as_u64());
        major == Some(kind.1) && version["minor"].as_u64().unwrap_or(0) <= kind.2
    };
    if versions.iter().any(is_met) {
        Ok(kind)
    } else {
        Err("no supported version specified".to_owned())
    }
}

/// What `cmake_file_api` has asked for.
#[derive(Default)]
struct OfProject(Vec<Kind>);

pub fn define_query_command(cx: &mut Interpreter) {
    cx.define_command("cmake_file_api", query_command);
}

fn query_command(cx: &mut Interpreter, args: &[Arg]) -> offconf_cmake::Result<()> {
    let [query, rest @ ..] = args else { bail!("`cmake_file_api` needs QUERY") };
    let mut has_version = false;
    for words in rest.chunk_by(|_, next| next.first().is_some_and(u8::is_ascii_digit)) {
        let (keyword, versions) = (words[0].text(), &words[1..]);
        if keyword == "API_VERSION" {
            has_version = matches!(versions, [only] if only == "1");
            continue;
        }
        let Some(kind) = FILE_API_KINDS.into_iter().find(|kind| kind.0.to_uppercase() == keyword)
        else {
            bail!("`cmake_file_api` does not take `{keyword}`")
        };
        let is_met = |version: &Arg| {
            let text = version.text();
            let (major, minor) = text.split_once('.').unwrap_or((&text, "0"));
            major.parse() == Ok(kind.1) && minor.parse().is_ok_and(|minor: u64| minor <= kind.2)
        };
        if !versions.iter().any(is_met) {
            bail!(
                "offconf writes version {}.{} of {keyword}, which is not among those asked for",
                kind.1,
                kind.2
            );
        }
        cx.state::<OfProject>().0.push(kind);
    }
    if query != "QUERY" || !has_version {
        bail!("`cmake_file_api` starts with QUERY, and needs API_VERSION 1");
    }
    Ok(())
}
