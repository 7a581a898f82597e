//! Walks an expression, and evaluates those that steer the walk.

use rustc_hash::FxHashSet;

use super::syntax::{self, Call, Node};
use super::{Purpose, Scope, Targets, Usage, lists, marker, paths, strings};
use crate::project::model::TargetId;
use crate::value::{self, check_size};
use crate::{DirectoryId, Error, PolicyState, Result, Value, bail, list};

/// How many evaluations may wait for one another, as through `$<GENEX_EVAL>`.
const DEEPEST: usize = 200;

pub struct Evaluation<'a> {
    pub(super) targets: &'a dyn Targets,
    pub scope: Scope,
    /// The folder in which the text was written, where its names are looked up first.
    pub written_in: DirectoryId,
    /// The targets that must be built before the result is of use.
    pub needed: Vec<TargetId>,
    /// Whether another head target or language might get another result.
    pub depends_on_head: bool,
    /// While a property is being collected through libraries: each target that has given its part.
    pub collected: Option<FxHashSet<(TargetId, Value)>>,
    /// What `$<_0>` and `$<_1>` stand for.
    operands: Vec<Value>,
}

impl<'a> Evaluation<'a> {
    pub fn new(targets: &'a dyn Targets, scope: Scope) -> Evaluation<'a> {
        let (needed, operands) = (Vec::new(), Vec::new());
        let written_in = scope.directory;
        Evaluation {
            targets,
            scope,
            written_in,
            needed,
            depends_on_head: false,
            collected: None,
            operands,
        }
    }

    pub fn text(&mut self, text: &Value) -> Result<Value> {
        if !syntax::has_expression(text) {
            return Ok(text.clone());
        }
        let expressions = self.targets.expressions();
        let (nodes, depth) = (expressions.get(text)?, expressions.depth.get());
        if depth == DEEPEST {
            bail!("the evaluation of `{text:.200}` leads back to itself");
        }
        expressions.depth.set(depth + 1);
        let result = self.nodes(&nodes);
        expressions.depth.set(depth);
        result
    }

    /// Runs `body` in another scope.
    pub fn within<T>(&mut self, scope: Scope, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.scope, scope), self.written_in);
        let result = body(self);
        (self.scope, self.written_in) = outer;
        result
    }

    pub(super) fn nodes(&mut self, nodes: &[Node]) -> Result<Value> {
        let mut result = Value::EMPTY;
        for node in nodes {
            let part = match node {
                Node::Text(text) => text.clone(),
                Node::Call(call) => stacker::maybe_grow(128 << 10, 2 << 20, || self.call(call))
                    .map_err(|error| naming(error, call))?,
            };
            if result.is_empty() {
                result = part;
            } else {
                check_size(result.len() + part.len())?;
                result.push(&part);
            }
        }
        Ok(result)
    }

    /// Evaluates the body of a list operation for these items.
    pub(super) fn apply(&mut self, body: &[Node], operands: &[&Value]) -> Result<Value> {
        let operands = operands.iter().copied().cloned().collect();
        let outer = std::mem::replace(&mut self.operands, operands);
        let result = self.nodes(body);
        self.operands = outer;
        result
    }

    fn call(&mut self, call: &Call) -> Result<Value> {
        let name = self.nodes(&call.name)?;
        Ok(match (&name[..], &call.arguments[..]) {
            (b"0" | b"INSTALL_INTERFACE", [_, ..]) => Value::EMPTY,
            (b"1" | b"BUILD_INTERFACE" | b"BUILD_LOCAL_INTERFACE", [_, ..]) => self.whole(call)?,
            (b"OUTPUT_CONFIG" | b"COMMAND_CONFIG" | b"TARGET_NAME", [_, ..]) => self.whole(call)?,
            (b"ARGS", [_, ..]) => list::join_with(list::all_items(&self.whole(call)?), b","),
            (b"IF", [condition, yes, no]) => {
                let chosen = if truth(&self.nodes(condition)?)? { yes } else { no };
                self.nodes(chosen)?
            }
            (b"AND" | b"OR", [_, ..]) => {
                let decisive = name == "OR";
                for argument in &call.arguments {
                    for value in self.spread(argument)? {
                        if truth(&value)? == decisive {
                            return Ok(decisive.into());
                        }
                    }
                }
                (!decisive).into()
            }
            (b"LINK_ONLY" | b"COMPILE_ONLY", [_, ..]) => {
                let wanted = if name == "LINK_ONLY" { Usage::Link } else { Usage::Compile };
                match self.scope.purpose {
                    Purpose::Libraries(usage) if usage == wanted => self.whole(call)?,
                    Purpose::Libraries(_) => Value::EMPTY,
                    _ => bail!("$<{name}> may only be among the libraries of a target"),
                }
            }
            (b"LIST", [_, ..]) => lists::evaluate(self, &call.arguments)?,
            _ => {
                let mut arguments = Vec::with_capacity(call.arguments.len());
                for argument in &call.arguments {
                    arguments.extend(self.spread(argument)?);
                }
                self.function(&name, &arguments)?
            }
        })
    }

    /// All that follows the colon, with its commas.
    fn whole(&mut self, call: &Call) -> Result<Value> {
        let mut result = self.nodes(&call.arguments[0])?;
        for argument in &call.arguments[1..] {
            result.push(b",");
            result.push(&self.nodes(argument)?);
        }
        Ok(result)
    }

    /// One argument, or the several that `$<ARGS>` makes of it.
    pub(super) fn spread(&mut self, argument: &[Node]) -> Result<Vec<Value>> {
        if let [Node::Call(call)] = argument
            && syntax::plain(&call.name).is_some_and(|name| name == "ARGS")
            && !call.arguments.is_empty()
        {
            return Ok(list::split_all(&self.whole(call)?));
        }
        Ok(vec![self.nodes(argument)?])
    }

    fn function(&mut self, name: &Value, arguments: &[Value]) -> Result<Value> {
        Ok(match (&name[..], arguments) {
            (b"BOOL", [text]) => (!value::is_off(text)).into(),
            (b"IN_LIST", [item, _]) if item.is_empty() && !self.is_new(85) => false.into(),
            (b"NOT", [condition]) => (!truth(condition)?).into(),
            (b"_0" | b"_1", []) => match self.operands.get(usize::from(name == "_1")) {
                Some(operand) => operand.clone(),
                None => bail!("$<{name}> stands for nothing here"),
            },
            (b"GENEX_EVAL", [_, ..]) => self.text(&with_commas(arguments))?,
            (b"INSTALL_PREFIX", []) => match &self.scope.install_prefix {
                Some(prefix) => prefix.clone(),
                None => bail!("$<INSTALL_PREFIX> may only be in what is installed or exported"),
            },
            (b"STRING", [mode, rest @ ..]) => strings::command(self, mode, rest)?,
            (b"PATH", [mode, rest @ ..]) => paths::command(self, mode, rest)?,
            (b"SHELL_PATH", [paths]) => paths::for_shell(paths)?,
            (b"LINK_LIBRARY" | b"LINK_GROUP", [feature, libraries @ ..]) => {
                self.with_feature(name, feature, libraries)?
            }
            (b"HOST_LINK" | b"DEVICE_LINK", [_, ..]) => self.for_link_step(name, arguments)?,
            _ => {
                if let Some(result) = strings::function(name, arguments)? {
                    return Ok(result);
                }
                if let Some(result) = self.of_toolchain(name, arguments)? {
                    return Ok(result);
                }
                if let Some(result) = self.of_target(name, arguments)? {
                    return Ok(result);
                }
                return self.of_owner(name, arguments)?.ok_or_else(|| unknown(name, arguments));
            }
        })
    }

    fn with_feature(&self, name: &Value, feature: &Value, libraries: &[Value]) -> Result<Value> {
        if !matches!(self.scope.purpose, Purpose::Libraries(_)) {
            bail!("$<{name}> may only be among the libraries of a target");
        }
        let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        if feature.is_empty() || !feature.iter().all(is_allowed) {
            bail!("`{feature}` cannot be the name of a link feature");
        }
        let items = list::join(libraries.iter().flat_map(list::values));
        if list::items(&items).any(|item| item.starts_with(marker::GROUP.as_bytes())) {
            bail!("$<LINK_GROUP> cannot be inside $<{name}>");
        }
        let (start, end) = match &name[..] {
            _ if items.is_empty() => return Ok(items),
            b"LINK_GROUP" => (marker::GROUP, marker::GROUP_END),
            _ => (marker::LIBRARY, marker::LIBRARY_END),
        };
        Ok(list::join([format!("{start}{feature}>").as_bytes(), &items, end.as_bytes()]))
    }

    fn for_link_step(&mut self, name: &Value, options: &[Value]) -> Result<Value> {
        self.depends_on_head = true;
        let options = list::join(options);
        Ok(match (self.scope.purpose, name == "DEVICE_LINK") {
            (Purpose::HostLink, false) => options,
            (Purpose::DeviceLink, true) => {
                list::join([marker::DEVICE.as_bytes(), &options, marker::DEVICE_END.as_bytes()])
            }
            (Purpose::HostLink | Purpose::DeviceLink, _) => Value::EMPTY,
            _ => bail!("$<{name}> may only be among the link options of a target"),
        })
    }

    /// As the folder left the policy.
    fn is_new(&self, policy: u16) -> bool {
        self.targets.cx().directory(self.scope.directory).policies.get(policy) == PolicyState::New
    }

    /// The target that is being built.
    pub(super) fn head(&mut self, name: &Value) -> Result<TargetId> {
        self.depends_on_head = true;
        self.scope.head.ok_or_else(|| {
            Error::new(format!("$<{name}> speaks of the target being built, and here is none"))
        })
    }
}

pub fn truth(value: &Value) -> Result<bool> {
    match &value[..] {
        b"0" => Ok(false),
        b"1" => Ok(true),
        _ => Err(Error::new(format!("the condition `{value:.80}` is neither 0 nor 1"))
            .help("$<BOOL:…> makes a condition of any text")),
    }
}

pub fn with_commas(arguments: &[Value]) -> Value {
    list::join_with(arguments, b",")
}

/// The value of an argument such as `FROM:END`.
pub fn option(argument: &Value, keyword: &str) -> Option<Value> {
    Some(argument.strip_prefix(keyword.as_bytes())?.strip_prefix(b":")?.into())
}

fn unknown(name: &Value, arguments: &[Value]) -> Error {
    let count = match arguments.len() {
        0 => "no arguments".to_owned(),
        1 => "1 argument".to_owned(),
        count => format!("{count} arguments"),
    };
    let error = Error::new(format!("there is no generator expression `{name:.80}` with {count}"));
    if name.is_empty() || value::is_on(name) || value::is_off(name) {
        return error.help("a condition must be 0 or 1; $<BOOL:…> makes one of any text");
    }
    error
}

/// Only the innermost expression is named.
fn naming(error: Error, call: &Call) -> Error {
    const START: &str = "the expression is ";
    if error.help.iter().any(|help| help.starts_with(START)) {
        return error;
    }
    error.help(format!("{START}`{:.300}`", call.text))
}
