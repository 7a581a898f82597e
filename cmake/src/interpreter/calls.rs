//! Defining and calling functions and macros.

use std::any::Any;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use bstr::ByteSlice;

use super::flow::Flow;
use super::{Builtin, Command, Interpreter};
use crate::code::macros::{self, Parameters};
use crate::code::{Arguments, Block, Code, Role, Statement};
use crate::error::{Error, Result};
use crate::policy::{Diagnostics, Level, Policies, PolicyState};
use crate::scopes::Signature;
use crate::symbol::{Arg, FIXED_ARGUMENTS, Symbol};
use crate::syntax::Word;
use crate::value::Value;
use crate::{bail, numbers, paths};

/// How many calls may be open, unless `CMAKE_MAXIMUM_RECURSION_DEPTH` says otherwise.
const USUAL_DEPTH: usize = 1000;

pub struct Function {
    signature: Rc<Signature>,
    body: Body,
}

pub struct Macro {
    name: Value,
    parameters: Parameters,
    body: Body,
    /// The body with slots for the arguments, if it can have them.
    with_slots: OnceCell<Option<Rc<Code>>>,
}

/// Code, with the settings under which it was defined.
struct Body {
    code: Rc<Code>,
    range: Range<usize>,
    policies: Policies,
    diagnostics: Diagnostics,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    FunctionEnds,
    FileEnds,
}

/// What is dropped when a function or a file ends, each with how many of those were open.
#[derive(Default)]
pub struct Guards(Vec<(Until, usize, Box<dyn Any>)>);

impl Macro {
    fn with_slots(&self) -> Option<&Rc<Code>> {
        let compile = || {
            let Body { code, range, .. } = &self.body;
            let takes_slots = |statement: &Statement| {
                // These keep the text of their arguments for later.
                let keeps_text =
                    matches!(statement.role, Role::Open(Block::Function | Block::Macro))
                        || statement.words.first().is_some_and(|word| word.text == "DEFER");
                !keeps_text && statement.words.iter().all(|word| self.parameters.takes_slots(word))
            };
            if !code.statements[range.clone()].iter().all(takes_slots) {
                return None;
            }
            let copy = code.rewrite(range.clone(), |word| Ok(word.clone())).ok()?;
            Some(Rc::new(Code { parameters: Some(self.parameters.clone()), ..copy }))
        };
        self.with_slots.get_or_init(compile).as_ref()
    }
}

impl Interpreter {
    #[inline(never)]
    pub(super) fn define(&mut self, code: &Rc<Code>, at: usize) -> Result<()> {
        let statement = &code.statements[at];
        let args = self.arguments(code, statement)?;
        let Some((name, parameters)) = args.split_first() else {
            bail!("`{}` needs a name", self.command_name());
        };
        let lower_case = name.to_ascii_lowercase();
        if Role::of(&lower_case) != Role::Command {
            bail!("`{name}` steers the flow of control, and cannot be overridden");
        }
        let body = Body {
            code: code.clone(),
            range: at + 1..at + statement.to_end as usize,
            policies: *self.policies.current(),
            diagnostics: *self.diagnostics.current(),
        };
        let name = name.value.clone();
        let command = if statement.role == Role::Open(Block::Function) {
            let file = self.files.path(self.site.place.file).clone();
            let line = i64::from(self.site.place.line).into();
            let parameters = parameters.iter().map(|name| self.symbol(name)).collect();
            let signature =
                Signature { name, folder: paths::folder(&file), file, line, parameters };
            Command::Function(Rc::new(Function { signature: Rc::new(signature), body }))
        } else {
            if !self.is_new(217) {
                self.directory_mut(self.current_directory()).properties.append("MACROS", &name);
            }
            let parameters = Parameters(parameters.iter().map(Value::from).collect());
            Command::Macro(Rc::new(Macro { name, parameters, body, with_slots: OnceCell::new() }))
        };
        let symbol = self.symbols.intern(&lower_case);
        if let Some(overridden) = self.replace_command(symbol, command) {
            let symbol = self.symbols.intern(&[b"_", &lower_case[..]].concat());
            self.replace_command(symbol, overridden);
        }
        self.recycle(args);
        Ok(())
    }

    /// Runs a command, whether it is built in, a function or a macro.
    pub fn call(&mut self, name: impl AsRef<[u8]>, args: &[Arg]) -> Result<()> {
        self.call_by_name(name.as_ref(), args).map(drop)
    }

    fn call_by_name(&mut self, name: &[u8], args: &[Arg]) -> Result<Flow> {
        let owned = |cx: &mut Interpreter| {
            let mut owned = cx.spare();
            owned.extend_from_slice(args);
            owned
        };
        match self.command(name).cloned() {
            None => return Err(self.unknown_command(name)),
            Some(Command::Builtin(run) | Command::Set(run)) => run(self, args)?,
            Some(Command::Language(run)) => return self.language(run, args, &[]),
            Some(Command::Guard(run)) => {
                return Ok(if run(self, args)? { Flow::Return } else { Flow::Next });
            }
            Some(Command::Function(function)) => {
                let args = owned(self);
                self.call_function(&function, args)?;
            }
            Some(Command::Macro(definition)) => {
                let args = owned(self);
                return self.call_macro(&definition, args);
            }
        }
        Ok(Flow::Next)
    }

    #[inline(never)]
    pub(super) fn run_language(
        &mut self,
        run: Builtin,
        code: &Code,
        statement: &Statement,
    ) -> Result<Flow> {
        let first = statement.words.first().map(|word| &word.text[..]);
        if code.parameters.is_none()
            && first.is_some_and(|first| first == b"DEFER" || first.contains(&b'$'))
            && self.defer_as_written(&statement.words)?
        {
            return Ok(Flow::Next);
        }
        let (mut args, mut written) = (self.spare(), &[][..]);
        match &self.compiled(code, statement)?.arguments {
            Arguments::Literal(literal) => args.extend_from_slice(literal),
            Arguments::Varying(operands) => {
                for (index, operand) in operands.iter().enumerate() {
                    let lacked_name = args.len() < 2;
                    self.expand(code, std::slice::from_ref(operand), &mut args)?;
                    if lacked_name && args.len() > 2 && args[0] == "CALL" {
                        bail!(
                            "the arguments of CALL cannot be in one list with the command's name"
                        );
                    }
                    if lacked_name && operands.len() == statement.words.len() {
                        written = &statement.words[index + 1..];
                    }
                }
            }
        }
        let flow = self.language(run, &args, written);
        self.recycle(args);
        flow
    }

    /// Does `cmake_language(CALL)`, whose command may leave a loop, and hands all else to `run`.
    /// `written` are the words of that command's arguments, if they are known.
    fn language(&mut self, run: Builtin, args: &[Arg], written: &[Word]) -> Result<Flow> {
        let (name, args) = match args {
            [keyword, name, args @ ..] if keyword == "CALL" => (name, args),
            _ => return run(self, args).map(|()| Flow::Next),
        };
        self.enter_call()?;
        self.site.name = self.symbol(name);
        let flow = match Role::of(&name.to_ascii_lowercase()) {
            Role::Command => {
                self.trace_call(args, written);
                self.call_by_name(name, args)
            }
            role => self.leave_with(role, args),
        };
        let flow = flow.map_err(|error| error.through(|| self.stack()));
        self.leave_call();
        flow
    }

    /// Notes the running command as the caller of what runs next.
    #[inline]
    pub(super) fn enter_call(&mut self) -> Result<()> {
        if self.callers.len() + 2 > USUAL_DEPTH || self.peek(Symbol::RECURSION_DEPTH).is_some() {
            self.check_depth()?;
        }
        self.callers.push(self.site);
        Ok(())
    }

    #[inline]
    pub(super) fn leave_call(&mut self) {
        if let Some(site) = self.callers.pop() {
            self.site = site;
        }
    }

    #[cold]
    fn check_depth(&self) -> Result<()> {
        let name = "CMAKE_MAXIMUM_RECURSION_DEPTH";
        let chosen = self.peek(name).cloned().or_else(|| self.env(name)).unwrap_or_default();
        let limit = match numbers::leading_integer(&chosen) {
            Some((limit, [])) => usize::try_from(limit).unwrap_or(USUAL_DEPTH),
            _ => USUAL_DEPTH,
        };
        if self.callers.len() + 2 <= limit {
            return Ok(());
        }
        Err(Error::new(format!("calls are nested more than {limit} deep"))
            .help(format!("look for a recursion that does not end, or raise {name}")))
    }

    /// Runs a body as called from here, under the settings that it was defined with.
    #[inline]
    fn run_body(&mut self, body: &Body, code: &Rc<Code>, range: Range<usize>) -> Result<Flow> {
        self.enter_call()?;
        let depths = self.settings_depths();
        self.policies.push(Level::Call, body.policies);
        self.diagnostics.push(Level::Call, body.diagnostics);
        let flow = self.run_nested(code, range);
        self.leave_call();
        self.restore_settings(depths, flow)
    }

    #[inline(never)]
    pub(super) fn call_function(&mut self, function: &Function, args: Vec<Arg>) -> Result<()> {
        let Function { signature, body } = function;
        if args.len() < signature.parameters.len() {
            let names = signature.parameters.iter().map(|name| self.name_of(*name));
            return Err(too_few(&signature.name, names, args.len()));
        }
        let has_further_arguments = args.len() > FIXED_ARGUMENTS;
        self.scopes.enter_call(signature, args, self.site.place);
        if has_further_arguments {
            for (index, arg) in self.scopes.further_arguments().to_vec().into_iter().enumerate() {
                self.set(format!("ARGV{}", FIXED_ARGUMENTS + index), arg.value);
            }
        }
        let loops = std::mem::take(&mut self.loops);
        let result = match self.run_body(body, &body.code, body.range.clone()) {
            Ok(_) => self.finish_return(),
            Err(error) => Err(error),
        };
        self.loops = loops;
        self.release(Until::FunctionEnds);
        let args = self.scopes.leave_call();
        self.recycle(args);
        result
    }

    #[inline(never)]
    pub(super) fn call_macro(&mut self, definition: &Macro, mut args: Vec<Arg>) -> Result<Flow> {
        let Macro { name, parameters, body, .. } = definition;
        if args.len() < parameters.0.len() {
            return Err(too_few(name, parameters.0.iter(), args.len()));
        }
        let is_inert = !self.is_observed && args.iter().all(|arg| macros::is_inert(arg));
        let flow = if let Some(code) = definition.with_slots().filter(|_| is_inert) {
            std::mem::swap(&mut self.macro_args, &mut args);
            let flow = self.run_body(body, code, 0..code.statements.len());
            std::mem::swap(&mut self.macro_args, &mut args);
            flow
        } else {
            self.protect_backslashes(name, &mut args)?;
            let code =
                body.code.rewrite(body.range.clone(), |word| parameters.paste_into(word, &args));
            self.run_body(body, &Rc::new(code?), 0..body.range.len())
        };
        self.recycle(args);
        flow
    }

    pub(super) fn protect_backslashes(&mut self, name: &Value, args: &mut [Arg]) -> Result<()> {
        let doubled = |arg: &Arg| Value::from(arg.replace(b"\\", b"\\\\"));
        let affected = args.iter_mut().filter(|arg| arg.contains(&b'\\'));
        match self.policy(219) {
            PolicyState::New => affected.for_each(|arg| *arg = doubled(arg).into()),
            PolicyState::Old => {}
            PolicyState::Warn => {
                let quoted =
                    |arg: &mut Arg| (format!(" \"{arg}\"\n"), format!(" \"{}\"\n", doubled(arg)));
                let (old, new): (String, String) = affected.map(quoted).unzip();
                if !old.is_empty() {
                    let detail = format!(
                        "\nCommand \"{name}\" called with arguments containing backslashes.\n\
                         Since the policy is not set, backslashes in the arguments:\n{old}\
                         will be interpreted as escape sequences for compatibility.\n\
                         Set the policy to NEW to instead pass\n{new}\
                         so that argument parsing will preserve the original values."
                    );
                    self.warn_policy(219, "", &detail)?;
                }
            }
        }
        Ok(())
    }

    /// How many of these are open.
    fn open(&self, until: Until) -> usize {
        match until {
            Until::FunctionEnds => self.scopes.open_calls(),
            Until::FileEnds => self.file_stack.len(),
        }
    }

    /// Drops `guard` when the innermost function or file ends. Returns whether there is one.
    pub fn keep_until(&mut self, until: Until, guard: Box<dyn Any>) -> bool {
        let open = self.open(until);
        if open > 0 {
            self.guards.0.push((until, open, guard));
        }
        open > 0
    }

    #[inline]
    pub(super) fn release(&mut self, ended: Until) {
        if !self.guards.0.is_empty() {
            let open = self.open(ended);
            self.guards.0.retain(|(until, depth, _)| (*until, *depth) != (ended, open));
        }
    }
}

#[cold]
fn too_few<'a>(name: &Value, parameters: impl Iterator<Item = &'a Value>, given: usize) -> Error {
    let parameters: Vec<_> = parameters.map(Value::to_string).collect();
    Error::new(format!("`{name}` gets {given} of its {} arguments", parameters.len()))
        .help(format!("it is defined as {name}({})", parameters.join(" ")))
        .help("put quotes around a reference that may be empty, as in \"${NAME}\"")
}
