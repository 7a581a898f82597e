//! Turns the arguments of `if` and `while` into the tests to make, in CMake's order.
//!
//! The shape of a condition depends only on where its keywords are, so it is mostly known ahead.

use std::cmp::Ordering;

use crate::symbol::Arg;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Open,
    Close,
    Unary(Unary),
    Binary(Binary),
    Not,
    And,
    Or,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Command,
    Defined,
    Diagnostic,
    Exists,
    IsAbsolute,
    IsDirectory,
    IsExecutable,
    IsReadable,
    IsSymlink,
    IsWritable,
    Policy,
    Rule,
    Target,
    Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Numbers(Relation),
    Strings(Relation),
    Versions(Relation),
    Matches,
    InList,
    IsNewerThan,
    PathEqual,
    PathIsPrefix,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Less,
    LessEqual,
    Equal,
    GreaterEqual,
    Greater,
}

impl Relation {
    #[inline]
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Relation::Less => order.is_lt(),
            Relation::LessEqual => order.is_le(),
            Relation::Equal => order.is_eq(),
            Relation::GreaterEqual => order.is_ge(),
            Relation::Greater => order.is_gt(),
        }
    }
}

impl Keyword {
    /// The policy without which the word is no keyword.
    pub fn policy(self) -> Option<u16> {
        match self {
            Keyword::Binary(Binary::PathEqual) => Some(139),
            Keyword::Binary(Binary::PathIsPrefix) => Some(222),
            _ => None,
        }
    }
}

#[inline]
pub fn keyword(arg: &Arg) -> Option<Keyword> {
    let could_be = !arg.is_quoted() && matches!(arg.first(), Some(b'A'..=b'V' | b'(' | b')'));
    if could_be { keyword_named(arg) } else { None }
}

fn keyword_named(word: &[u8]) -> Option<Keyword> {
    let relation = |name: &[u8]| match name {
        b"LESS" => Some(Relation::Less),
        b"LESS_EQUAL" => Some(Relation::LessEqual),
        b"EQUAL" => Some(Relation::Equal),
        b"GREATER_EQUAL" => Some(Relation::GreaterEqual),
        b"GREATER" => Some(Relation::Greater),
        _ => None,
    };
    Some(match word {
        b"(" => Keyword::Open,
        b")" => Keyword::Close,
        b"NOT" => Keyword::Not,
        b"AND" => Keyword::And,
        b"OR" => Keyword::Or,
        b"COMMAND" => Keyword::Unary(Unary::Command),
        b"DEFINED" => Keyword::Unary(Unary::Defined),
        b"DIAGNOSTIC" => Keyword::Unary(Unary::Diagnostic),
        b"EXISTS" => Keyword::Unary(Unary::Exists),
        b"IS_ABSOLUTE" => Keyword::Unary(Unary::IsAbsolute),
        b"IS_DIRECTORY" => Keyword::Unary(Unary::IsDirectory),
        b"IS_EXECUTABLE" => Keyword::Unary(Unary::IsExecutable),
        b"IS_READABLE" => Keyword::Unary(Unary::IsReadable),
        b"IS_SYMLINK" => Keyword::Unary(Unary::IsSymlink),
        b"IS_WRITABLE" => Keyword::Unary(Unary::IsWritable),
        b"POLICY" => Keyword::Unary(Unary::Policy),
        b"RULE" => Keyword::Unary(Unary::Rule),
        b"TARGET" => Keyword::Unary(Unary::Target),
        b"TEST" => Keyword::Unary(Unary::Test),
        b"MATCHES" => Keyword::Binary(Binary::Matches),
        b"IN_LIST" => Keyword::Binary(Binary::InList),
        b"IS_NEWER_THAN" => Keyword::Binary(Binary::IsNewerThan),
        b"PATH_EQUAL" => Keyword::Binary(Binary::PathEqual),
        b"PATH_IS_PREFIX" => Keyword::Binary(Binary::PathIsPrefix),
        [b'S', b'T', b'R', name @ ..] => Keyword::Binary(Binary::Strings(relation(name)?)),
        _ => Keyword::Binary(match word.strip_prefix(b"VERSION_") {
            Some(name) => Binary::Versions(relation(name)?),
            None => Binary::Numbers(relation(word)?),
        }),
    })
}

/// What a step works on.
#[derive(Debug, Clone, Copy)]
pub enum Input {
    Argument(u32),
    /// The outcome of an earlier step, which reads as a quoted `1` or `0`.
    Outcome(u32),
}

#[derive(Debug, Clone, Copy)]
pub enum Step {
    False,
    Truth(Input),
    Not(Input),
    And(Input, Input),
    Or(Input, Input),
    Unary(Unary, Input),
    Binary(Binary, Input, Input),
}

/// The steps of a condition. The last one decides it.
pub struct Plan {
    pub steps: Vec<Step>,
    /// What is wrong with the condition. The steps before the mistake still have their effects.
    pub mistake: Option<&'static str>,
}

type Token = (Option<Keyword>, Input);

impl Plan {
    /// The plan, unless it is wrong or depends on a policy.
    pub fn ahead(keywords: impl Iterator<Item = Option<Keyword>> + Clone) -> Option<Plan> {
        if keywords.clone().flatten().any(|keyword| keyword.policy().is_some()) {
            return None;
        }
        Some(Plan::new(keywords)).filter(|plan| plan.mistake.is_none())
    }

    pub fn new(keywords: impl Iterator<Item = Option<Keyword>>) -> Plan {
        let mut plan = Plan { steps: Vec::new(), mistake: None };
        let (mut tokens, mut groups): (Vec<Token>, _) = (Vec::new(), Vec::new());
        for (index, keyword) in keywords.enumerate() {
            if keyword == Some(Keyword::Open) {
                groups.push(tokens.len());
            } else if keyword == Some(Keyword::Close)
                && let Some(start) = groups.pop()
            {
                plan.reduce(&mut tokens, start);
            } else {
                tokens.push((keyword, Input::Argument(index as u32)));
            }
        }
        if groups.is_empty() {
            plan.reduce(&mut tokens, 0);
        } else {
            plan.mistake = Some("mismatched parenthesis in condition");
        }
        plan
    }

    /// Replaces the tokens from `start` on, which have no parentheses, with their outcome.
    fn reduce(&mut self, tokens: &mut Vec<Token>, start: usize) {
        for level in [unary_test, binary_test, negation, junction] {
            while tokens.len() > start + 1 && self.pass(tokens, start, level) {}
        }
        let outcome = match tokens[start..] {
            [(_, Input::Outcome(_))] => return,
            [(_, input)] => self.add(Step::Truth(input)),
            [] => self.add(Step::False),
            _ => {
                self.mistake = Some("Unknown arguments specified");
                self.add(Step::False)
            }
        };
        tokens.truncate(start);
        tokens.push(outcome);
    }

    /// Goes through the tokens once, and says whether it reduced any. An outcome takes no part in
    /// the pass that made it, so `a AND b AND c OR d` is `(a AND b) AND (c OR d)`, as in CMake.
    fn pass(&mut self, tokens: &mut Vec<Token>, start: usize, level: Level) -> bool {
        let (mut read, mut written) = (start, start);
        while read < tokens.len() {
            let (token, length) = match level(&tokens[read..]) {
                Some((step, length)) => (self.add(step), length),
                None => (tokens[read], 1),
            };
            tokens[written] = token;
            (read, written) = (read + length, written + 1);
        }
        tokens.truncate(written);
        written < read
    }

    fn add(&mut self, step: Step) -> Token {
        self.steps.push(step);
        (None, Input::Outcome(self.steps.len() as u32 - 1))
    }
}

/// The step that the first tokens make, and how many they are.
type Level = fn(&[Token]) -> Option<(Step, usize)>;

fn unary_test(tokens: &[Token]) -> Option<(Step, usize)> {
    let [(Some(Keyword::Unary(test)), _), (_, input), ..] = *tokens else { return None };
    Some((Step::Unary(test, input), 2))
}

fn binary_test(tokens: &[Token]) -> Option<(Step, usize)> {
    match *tokens {
        // An empty variable before MATCHES leaves nothing there.
        [(Some(Keyword::Binary(Binary::Matches)), _), _, ..] => Some((Step::False, 2)),
        [(_, left), (Some(Keyword::Binary(test)), _), (_, right), ..] => {
            Some((Step::Binary(test, left, right), 3))
        }
        _ => None,
    }
}

fn negation(tokens: &[Token]) -> Option<(Step, usize)> {
    let [(Some(Keyword::Not), _), (_, input), ..] = *tokens else { return None };
    Some((Step::Not(input), 2))
}

fn junction(tokens: &[Token]) -> Option<(Step, usize)> {
    match *tokens {
        [(_, left), (Some(Keyword::And), _), (_, right), ..] => Some((Step::And(left, right), 3)),
        [(_, left), (Some(Keyword::Or), _), (_, right), ..] => Some((Step::Or(left, right), 3)),
        _ => None,
    }
}
