//! Replaces the references in a command's arguments, and splits their lists.

use super::Interpreter;
use crate::code::macros::Slot;
use crate::code::template::{self, Lookup, Piece, Store, Template};
use crate::code::{self, Arguments, Code, Compiled, Operand, Statement};
use crate::error::{Error, Result};
use crate::list;
use crate::policy::{self, Action, Category, PolicyState};
use crate::symbol::{Arg, Key, Name, Symbol};
use crate::syntax::{Quoting, Word};
use crate::value::{self, Short, Value, push_with};

/// The most arguments that a command may get.
const MOST_ARGUMENTS: usize = 1 << 22;

impl Interpreter {
    #[inline]
    pub(super) fn compiled<'a>(
        &mut self,
        code: &Code,
        statement: &'a Statement,
    ) -> Result<&'a Compiled> {
        match statement.compiled.get() {
            Some(compiled) => Ok(compiled),
            None => self.compile(code, statement),
        }
    }

    #[cold]
    fn compile<'a>(&mut self, code: &Code, statement: &'a Statement) -> Result<&'a Compiled> {
        let compiled = statement.compile(code.parameters.as_ref(), &mut self.symbols)?;
        Ok(statement.compiled.get_or_init(|| compiled))
    }

    #[inline]
    pub(super) fn spare(&mut self) -> Vec<Arg> {
        self.spare_args.pop().unwrap_or_default()
    }

    #[inline]
    pub(super) fn recycle(&mut self, mut args: Vec<Arg>) {
        args.clear();
        self.spare_args.push(args);
    }

    /// The statement's arguments, in a vector to `recycle`.
    #[inline]
    pub(super) fn arguments(&mut self, code: &Code, statement: &Statement) -> Result<Vec<Arg>> {
        let mut args = self.spare();
        match &self.compiled(code, statement)?.arguments {
            Arguments::Literal(literal) => args.extend_from_slice(literal),
            Arguments::Varying(operands) => self.expand(code, operands, &mut args)?,
        }
        Ok(args)
    }

    /// Gives `body` the arguments, and tells it whether each operand made exactly one.
    #[inline(always)]
    pub(super) fn with_arguments<T>(
        &mut self,
        code: &Code,
        compiled: &Compiled,
        body: impl Fn(&mut Interpreter, &[Arg], bool) -> Result<T>,
    ) -> Result<T> {
        let operands = match &compiled.arguments {
            Arguments::Literal(args) => return body(self, args, true),
            Arguments::Varying(operands) => operands,
        };
        let mut expanded = 0;
        // The command may be running already, further out.
        if !self.is_watched
            && let Ok(mut ready) = compiled.ready.try_borrow_mut()
        {
            expanded = self.fill_gaps(code, operands, &compiled.gaps, &mut ready)?;
            if expanded == operands.len() {
                let result = body(self, &ready, true);
                // A value that stayed here could not be appended to in place.
                compiled.gaps.iter().for_each(|gap| ready[*gap].value.release());
                return result;
            }
        }
        let args = self.expand_rest(code, compiled, operands, expanded)?;
        let result = body(self, &args, false);
        self.recycle(args);
        result
    }

    /// Returns how many operands made exactly one argument each. The next is left unsplit.
    #[inline(always)]
    fn fill_gaps(
        &mut self,
        code: &Code,
        operands: &[Operand],
        gaps: &[usize],
        ready: &mut [Arg],
    ) -> Result<usize> {
        for &gap in gaps {
            let (Operand::Quoted(template) | Operand::Unquoted(template)) = &operands[gap] else {
                continue;
            };
            let arg = &mut ready[gap];
            if !arg.is_quoted() && template.is_all_arguments() {
                return Ok(gap);
            }
            self.fill_into(code, template, &mut arg.value)?;
            if !arg.is_quoted() && (arg.is_empty() || arg.has_semicolon()) {
                return Ok(gap);
            }
        }
        Ok(operands.len())
    }

    /// Goes on from where `fill_gaps` stopped, if it ran.
    #[inline(never)]
    fn expand_rest(
        &mut self,
        code: &Code,
        compiled: &Compiled,
        operands: &[Operand],
        mut expanded: usize,
    ) -> Result<Vec<Arg>> {
        let mut args = self.spare();
        if !self.is_watched
            && let Ok(mut ready) = compiled.ready.try_borrow_mut()
        {
            args.extend_from_slice(&ready[..expanded]);
            if matches!(&operands[expanded], Operand::Unquoted(list) if !list.is_all_arguments()) {
                split_into(&ready[expanded], &mut args)?;
                expanded += 1;
            }
            compiled.gaps.iter().for_each(|gap| ready[*gap].value.release());
        }
        self.expand(code, &operands[expanded..], &mut args)?;
        Ok(args)
    }

    /// The arguments of words that are not run often enough to be kept compiled.
    pub(super) fn expand_words(&mut self, words: &[Word]) -> Result<Vec<Arg>> {
        let operands = code::compile_words(words, None, &mut self.symbols)?;
        let mut args = Vec::new();
        self.expand(&Code::default(), &operands, &mut args)?;
        Ok(args)
    }

    /// A word's text, not split.
    pub(super) fn expand_word(&mut self, word: &Word) -> Result<Value> {
        let template = Template::of_word(word, None, &mut self.symbols)?;
        self.fill(&Code::default(), &template)
    }

    #[inline]
    pub(super) fn expand(
        &mut self,
        code: &Code,
        operands: &[Operand],
        args: &mut Vec<Arg>,
    ) -> Result<()> {
        for operand in operands {
            self.expand_one(code, operand, args)?;
        }
        self.run_watchers()
    }

    #[inline(always)]
    fn expand_one(&mut self, code: &Code, operand: &Operand, args: &mut Vec<Arg>) -> Result<()> {
        match operand {
            Operand::Literal(arg) => push_with(args, || arg.clone()),
            Operand::Quoted(template) => {
                let text = self.fill(code, template)?;
                push_with(args, || Arg::new(text.by_words(), true));
            }
            Operand::Unquoted(template) => {
                if let Template::One(Piece::Variable(name @ (Symbol::ARGV | Symbol::ARGN))) =
                    template
                    && self.forward(*name, args)
                {
                    return Ok(());
                }
                let list = self.fill(code, template)?;
                if list.has_semicolon() {
                    split_into(&list, args)?;
                } else if !list.is_empty() {
                    push_with(args, || list.by_words().into());
                }
            }
        }
        Ok(())
    }

    /// Hands on a function's arguments, if joining and splitting them would change none.
    #[inline(never)]
    fn forward(&self, name: Symbol, args: &mut Vec<Arg>) -> bool {
        let given = self.scopes.arguments_of(name).filter(|_| !self.is_watched);
        let Some(given) = given.filter(|given| !given.iter().any(|arg| arg.has_any(b";[]\\")))
        else {
            return false;
        };
        for arg in given.iter().filter(|arg| !arg.is_empty()) {
            push_with(args, || arg.value.clone().into());
        }
        true
    }

    #[inline(always)]
    fn fill(&mut self, code: &Code, template: &Template) -> Result<Value> {
        let mut text = Value::EMPTY;
        self.fill_into(code, template, &mut text)?;
        Ok(text)
    }

    #[inline(always)]
    pub(super) fn fill_into(
        &mut self,
        code: &Code,
        template: &Template,
        text: &mut Value,
    ) -> Result<()> {
        if let Template::One(piece) = template
            && let Some(value) = self.at_hand(piece)
        {
            text.replace_with(value.clone());
            return Ok(());
        }
        self.fill_pieces(code, template.pieces(), text)
    }

    #[inline(never)]
    pub(super) fn fill_pieces(
        &mut self,
        code: &Code,
        pieces: &[Piece],
        text: &mut Value,
    ) -> Result<()> {
        if let [piece] = pieces {
            text.replace_with(self.piece(code, piece)?);
            return Ok(());
        }
        let mut start = Short::EMPTY;
        for (index, piece) in pieces.iter().enumerate() {
            match self.at_hand(piece).and_then(|more| more.after(start)) {
                Some(longer) => start = longer,
                None => {
                    text.replace_with(self.fill_rest(code, start.into(), &pieces[index..])?);
                    return Ok(());
                }
            }
        }
        text.replace_with(start.into());
        Ok(())
    }

    /// The piece's value, if getting it has no effect.
    #[inline(always)]
    fn at_hand<'a>(&'a self, piece: &'a Piece) -> Option<&'a Value> {
        match piece {
            Piece::Text(text) => Some(text),
            Piece::Variable(name) if !self.is_watched => self.scopes.get(*name),
            Piece::Argument(Slot::Numbered(index)) => {
                self.macro_args.get(*index).map(|it| &it.value)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn fill_rest(&mut self, code: &Code, start: Value, pieces: &[Piece]) -> Result<Value> {
        let mut text = std::mem::take(&mut self.spare_text);
        start.append_to(&mut text);
        for piece in pieces {
            let looked_up;
            let more = match self.at_hand(piece) {
                Some(more) => more,
                None => {
                    looked_up = self.piece(code, piece)?;
                    &looked_up
                }
            };
            value::check_size(text.len() + more.len())?;
            more.append_to(&mut text);
        }
        if text.len() > 4096 {
            return Ok(text.into());
        }
        let value = Value::from(&text[..]);
        text.clear();
        self.spare_text = text;
        Ok(value)
    }

    fn piece(&mut self, code: &Code, piece: &Piece) -> Result<Value> {
        match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Variable(name) => self.referenced(name.key()),
            Piece::Argument(slot) => match (slot.value(&self.macro_args), slot) {
                (Some(value), _) => Ok(value),
                (None, Slot::Numbered(index)) => self.referenced(format!("ARGV{index}").key()),
                (None, _) => Ok(Value::EMPTY),
            },
            Piece::Lookup(lookup) => self.look_up(code, lookup),
        }
    }

    fn look_up(&mut self, code: &Code, lookup: &Lookup) -> Result<Value> {
        let name = self.fill(code, &lookup.name)?;
        if let (Some(written), Some(parameters)) = (&lookup.written, &code.parameters)
            && (!name.iter().all(template::is_name_byte) || parameters.slot(&name).is_some())
        {
            // What a macro's argument brought into the name is read as if it were written there.
            let text = parameters.paste(written, &self.macro_args)?;
            let line = self.site.place.line;
            return self.expand_word(&Word { text, quoting: Quoting::Quotes, line });
        }
        if policy::is_deprecation_switch(&name) && self.policy(218) == PolicyState::Warn {
            self.warn_policy(218, "", "")?;
        }
        Ok(match lookup.store {
            Store::Variables if name == template::LINE_VARIABLE => self.current_line(),
            Store::Variables => self.referenced(name.key())?,
            Store::Environment => self.env(&name).unwrap_or_default(),
            Store::Cache => self.cache_entry(&name).map(|it| it.value.clone()).unwrap_or_default(),
        })
    }

    /// What `${name}` gives, with CMake's warning if that is asked for and there is no such variable.
    #[inline]
    pub fn referenced(&mut self, name: Key) -> Result<Value> {
        if let Some(value) = self.get(name) {
            return Ok(value.clone());
        }
        if self.diagnostics.current().get(Category::Uninitialized) != Action::Ignore {
            self.warn_uninitialized(name)?;
        }
        Ok(Value::EMPTY)
    }

    #[cold]
    fn warn_uninitialized(&mut self, name: Key) -> Result<()> {
        let file = self.files.path(self.site.place.file);
        let top = self.directory(Default::default());
        let is_within = |folder: &Value| file.path().starts_with(folder.path());
        if !is_within(&top.source_dir) && !is_within(&top.binary_dir) {
            return Ok(());
        }
        let text = format!("uninitialized variable '{}'", self.text_of(name));
        self.diagnose(Category::Uninitialized, text)
    }

    pub(super) fn text_of(&self, name: Key) -> Value {
        match name {
            Key::Symbol(symbol) => self.symbols.name(symbol).clone(),
            Key::Text(text) => text.into(),
        }
    }
}

#[inline(never)]
pub fn split_into(list: &Value, args: &mut Vec<Arg>) -> Result<()> {
    let could_be_many = args.len() + list.len() > MOST_ARGUMENTS;
    if could_be_many && args.len() + list::items(list).count() > MOST_ARGUMENTS {
        let error = Error::new(format!("a command gets more than {MOST_ARGUMENTS} arguments"));
        return Err(error.help("look for a loop or a recursion that keeps adding to a list"));
    }
    list::split_into(list, args);
    Ok(())
}
