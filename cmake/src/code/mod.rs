//! Code that is ready to run: commands in a row, whose blocks know where they end.
//!
//! A command's arguments are compiled when it first runs, since much of a project never does.

pub mod condition;
pub mod macros;
pub mod template;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use self::condition::Plan;
use self::macros::Parameters;
use self::template::{Piece, Template};
use crate::error::Result;
use crate::place::{FileId, Place};
use crate::symbol::{Arg, Symbol, Symbols};
use crate::syntax::{Invocation, Quoting, SyntaxError, Word};
use crate::value::Value;
use crate::{list, policy};

#[derive(Default)]
pub struct Code {
    pub statements: Vec<Statement>,
    /// For a macro's body, the references that stand for its arguments.
    pub parameters: Option<Parameters>,
}

/// A command in a file.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub place: Place,
    /// The command's name as it is spelled there.
    pub name: Symbol,
}

pub struct Statement {
    pub site: Site,
    pub last_line: u32,
    /// The command's name in lower case.
    pub command: Symbol,
    pub role: Role,
    /// For what opens or continues a block, how far ahead its next clause is, and its end.
    pub to_next: u32,
    pub to_end: u32,
    /// Whether the block's end has other arguments than its start.
    pub ends_oddly: bool,
    pub words: Vec<Word>,
    pub compiled: OnceCell<Compiled>,
}

/// The part that a command plays in the flow of control. These commands cannot be overridden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Command,
    Open(Block),
    ElseIf,
    Else,
    Close(Block),
    Break,
    Continue,
    Return,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block {
    If,
    Foreach,
    While,
    Function,
    Macro,
    Scope,
}

impl Role {
    pub const NAMES: [&str; 17] = [
        "if",
        "elseif",
        "else",
        "endif",
        "foreach",
        "endforeach",
        "while",
        "endwhile",
        "function",
        "endfunction",
        "macro",
        "endmacro",
        "block",
        "endblock",
        "break",
        "continue",
        "return",
    ];

    pub fn of(lower_case_name: &[u8]) -> Role {
        let block = |name: &[u8]| match name {
            b"if" => Some(Block::If),
            b"foreach" => Some(Block::Foreach),
            b"while" => Some(Block::While),
            b"function" => Some(Block::Function),
            b"macro" => Some(Block::Macro),
            b"block" => Some(Block::Scope),
            _ => None,
        };
        match lower_case_name {
            b"elseif" => Role::ElseIf,
            b"else" => Role::Else,
            b"break" => Role::Break,
            b"continue" => Role::Continue,
            b"return" => Role::Return,
            [b'e', b'n', b'd', name @ ..] => block(name).map_or(Role::Command, Role::Close),
            name => block(name).map_or(Role::Command, Role::Open),
        }
    }
}

/// A command's arguments, with all that can be known ahead worked out.
pub struct Compiled {
    pub arguments: Arguments,
    pub shape: Shape,
    /// An argument for each operand. Most runs only fill the gaps between the literal ones.
    pub ready: RefCell<Vec<Arg>>,
    pub gaps: Vec<usize>,
}

pub enum Arguments {
    Literal(Vec<Arg>),
    Varying(Vec<Operand>),
}

pub enum Operand {
    Literal(Arg),
    Quoted(Template),
    Unquoted(Template),
}

pub enum Shape {
    Other,
    /// A condition, if each unquoted reference gives one argument that is no keyword.
    Condition(Plan),
    /// `set` with a plain name, and values that are known ahead and are no options.
    Constant(Symbol, Value),
    /// `set` with a plain name, and one more word.
    Assign(Symbol),
    /// `NAME "${NAME}…"`, which `set` can do in place.
    AppendText(Symbol),
    /// `NAME ${NAME} …`, likewise.
    AppendItems(Symbol),
}

impl Code {
    pub fn new(
        invocations: Vec<Invocation>,
        file: FileId,
        symbols: &mut Symbols,
    ) -> Result<Code, SyntaxError> {
        let statements = invocations.into_iter().map(|it| Statement::new(it, file, symbols));
        let mut code = Code { statements: statements.collect(), parameters: None };
        code.link_blocks(symbols)?;
        Ok(code)
    }

    /// A copy of whole blocks, with other words.
    pub fn rewrite(
        &self,
        range: Range<usize>,
        mut rewrite: impl FnMut(&Word) -> Result<Word>,
    ) -> Result<Code> {
        let mut statements = Vec::with_capacity(range.len());
        for statement in &self.statements[range] {
            let words = statement.words.iter().map(&mut rewrite).collect::<Result<_>>()?;
            statements.push(Statement { words, compiled: OnceCell::new(), ..*statement });
        }
        Ok(Code { statements, parameters: None })
    }

    fn link_blocks(&mut self, symbols: &Symbols) -> Result<(), SyntaxError> {
        let statements = &mut self.statements;
        let misplaced = |statement: &Statement, problem: &str| SyntaxError {
            line: statement.site.place.line,
            message: format!("this `{}` {problem}", symbols.name(statement.command)),
            help: "end every block, the innermost first",
        };
        // The start and the latest clause of each block that is open.
        let mut open: Vec<(usize, usize)> = Vec::new();
        for index in 0..statements.len() {
            let role = statements[index].role;
            let block = match role {
                Role::Open(_) => {
                    open.push((index, index));
                    continue;
                }
                Role::ElseIf | Role::Else => Block::If,
                Role::Close(block) => block,
                _ => continue,
            };
            let Some((start, clause)) = open.pop() else {
                return Err(misplaced(&statements[index], "belongs to no block"));
            };
            if statements[start].role != Role::Open(block) {
                let (name, line) = (statements[start].command, statements[start].site.place.line);
                let problem = format!("comes within the `{}` of line {line}", symbols.name(name));
                return Err(misplaced(&statements[index], &problem));
            }
            statements[clause].to_next = (index - clause) as u32;
            if role == Role::Close(block) {
                statements[start].to_end = (index - start) as u32;
                statements[start].ends_oddly = ends_oddly(&statements[start], &statements[index]);
            } else if statements[clause].role == Role::Else {
                return Err(misplaced(&statements[index], "comes after an `else`"));
            } else {
                open.push((start, index));
            }
        }
        match open.pop() {
            Some((start, _)) => Err(misplaced(&statements[start], "never ends")),
            None => Ok(()),
        }
    }
}

/// Whether the arguments of `end` are not a repeat. They may still be so once they are expanded.
fn ends_oddly(start: &Statement, end: &Statement) -> bool {
    let repeated = match start.role {
        Role::Open(Block::If | Block::While) => usize::MAX,
        Role::Open(Block::Scope) => return !end.words.is_empty(),
        _ => 1,
    };
    let [first, last] = [start, end]
        .map(|statement| statement.words.iter().take(repeated).map(|it| (&it.text, it.quoting)));
    !end.words.is_empty() && !first.eq(last)
}

impl Statement {
    pub fn new(invocation: Invocation, file: FileId, symbols: &mut Symbols) -> Statement {
        let name = symbols.intern(&invocation.name);
        let command = if invocation.name.iter().any(u8::is_ascii_uppercase) {
            symbols.intern(&invocation.name.to_ascii_lowercase())
        } else {
            name
        };
        Statement {
            site: Site { place: Place { file, line: invocation.line }, name },
            last_line: invocation.last_line,
            command,
            role: Role::of(symbols.name(command)),
            to_next: 0,
            to_end: 0,
            ends_oddly: false,
            words: invocation.words,
            compiled: OnceCell::new(),
        }
    }

    pub fn compile(
        &self,
        parameters: Option<&Parameters>,
        symbols: &mut Symbols,
    ) -> Result<Compiled> {
        let operands = compile_words(&self.words, parameters, symbols)?;
        let shape = match self.role {
            Role::Open(Block::If | Block::While) | Role::ElseIf => {
                let keywords = operands.iter().map(|operand| match operand {
                    Operand::Literal(arg) => condition::keyword(arg),
                    _ => None,
                });
                Plan::ahead(keywords).map_or(Shape::Other, Shape::Condition)
            }
            Role::Command if *symbols.name(self.command) == "set" => {
                shape_of_set(&operands, symbols)
            }
            _ => Shape::Other,
        };
        let is_gap = |index: &usize| !matches!(operands[*index], Operand::Literal(_));
        let gaps: Vec<_> = (0..operands.len()).filter(is_gap).collect();
        if gaps.is_empty() {
            let arguments = Arguments::Literal(operands.iter().map(Operand::blank).collect());
            return Ok(Compiled { arguments, shape, ready: RefCell::default(), gaps });
        }
        let ready = RefCell::new(operands.iter().map(Operand::blank).collect());
        Ok(Compiled { arguments: Arguments::Varying(operands), shape, ready, gaps })
    }
}

impl Operand {
    /// The argument, or an empty one if it is not known ahead.
    pub fn blank(&self) -> Arg {
        match self {
            Operand::Literal(arg) => arg.clone(),
            _ => Arg::new(Value::EMPTY, matches!(self, Operand::Quoted(_))),
        }
    }
}

pub fn compile_words(
    words: &[Word],
    parameters: Option<&Parameters>,
    symbols: &mut Symbols,
) -> Result<Vec<Operand>> {
    let mut operands = Vec::with_capacity(words.len());
    for word in words {
        let template = Template::of_word(word, parameters, symbols)?;
        match (template, word.quoting) {
            (Template::One(Piece::Text(text)), Quoting::None) => {
                let items = list::values(&text).map(|item| Arg::literal(item, false, symbols));
                operands.extend(items.map(Operand::Literal));
            }
            (Template::One(Piece::Text(text)), _) => {
                operands.push(Operand::Literal(Arg::literal(text, true, symbols)));
            }
            (template, Quoting::None) => operands.push(Operand::Unquoted(template)),
            (template, _) => operands.push(Operand::Quoted(template)),
        }
    }
    Ok(operands)
}

#[inline]
pub fn is_option_of_set(word: &[u8]) -> bool {
    matches!(word, b"PARENT_SCOPE" | b"CACHE" | b"FORCE")
}

fn shape_of_set(operands: &[Operand], symbols: &mut Symbols) -> Shape {
    let [Operand::Literal(name), rest @ ..] = operands else { return Shape::Other };
    let is_special = name.ends_with(b"}") || policy::is_deprecation_switch(name);
    if is_special || rest.is_empty() {
        return Shape::Other;
    }
    let name = symbols.intern(name);
    let constants = rest.iter().map(|operand| match operand {
        Operand::Literal(arg) if !is_option_of_set(arg) => Some(arg),
        _ => None,
    });
    if constants.clone().all(|constant| constant.is_some()) {
        return Shape::Constant(name, list::join(constants.flatten()));
    }
    let is_itself = |piece: &Piece| matches!(piece, Piece::Variable(other) if *other == name);
    match rest {
        [Operand::Quoted(Template::Many(pieces))] if is_itself(&pieces[0]) => {
            Shape::AppendText(name)
        }
        [Operand::Unquoted(Template::One(piece)), _, ..] if is_itself(piece) => {
            Shape::AppendItems(name)
        }
        [_] => Shape::Assign(name),
        _ => Shape::Other,
    }
}
