//! Passing public compiler flags on to whatever links a library.
//!
//! Each distinct flag is stored once, and a library keeps only the numbers of those that it passes
//! on. The work thus grows with the commands, and not with the depth of the graph.

use rustc_hash::FxHashMap;

use super::node::Node;
use crate::facts::dependencies::Dependency;
use crate::languages::Language;
use crate::manifest::settings::Usage;

/// Where on a command line some words go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    /// Macros and folders, before the user's flags, so that an installed copy hides no header.
    Preprocessor,
    Flags,
    Only(Language),
    /// Flags that are spelt for that language's own compiler, and are not translated for nvcc.
    Verbatim(Language),
    /// What a dependency puts before the compiler.
    Launcher(Language),
    /// The year of the oldest standard that a dependency takes.
    Standard(Language),
    /// No words, but files of a dependency. An upgrade keeps the dates of its headers, so only
    /// these show it.
    Stamped,
}

/// Words that stay together, such as `-include x.h`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Piece {
    pub slot: Slot,
    pub words: Vec<String>,
}

#[derive(Default)]
pub struct Usages {
    pieces: Vec<Piece>,
    numbers: FxHashMap<Piece, u32>,
    /// For each target so far, the pieces that its users get.
    pub passed_on: Vec<Vec<u32>>,
    /// For each piece, the last target that got it, plus one.
    last_user: Vec<usize>,
}

/// The pieces of one usage, in order.
fn pieces(usage: &Usage) -> impl Iterator<Item = Piece> {
    let lists = [
        (Slot::Flags, &usage.flags),
        (Slot::Only(Language::C), &usage.c_flags),
        (Slot::Only(Language::Cxx), &usage.cxx_flags),
    ];
    let lists = lists.into_iter().filter(|(_, words)| !words.is_empty());
    let single = usage.preprocessor_args().map(|word| (Slot::Preprocessor, vec![word]));
    let all = single.chain(lists.map(|(slot, words)| (slot, words.clone())));
    all.map(|(slot, words)| Piece { slot, words })
}

/// The same, with flags for the compiler of one language.
pub fn own_pieces(usage: &Usage, language: Language, flags: &[String]) -> Vec<Piece> {
    let verbatim = Piece { slot: Slot::Verbatim(language), words: flags.to_vec() };
    pieces(usage).chain([verbatim]).collect()
}

fn of_dependency(found: &Dependency) -> Vec<Piece> {
    let files = found.libraries.iter().map(ToString::to_string).collect();
    let mut all = vec![(Slot::Stamped, files)];
    if found.usages.is_empty() {
        all.push((Slot::Flags, found.compile_flags.clone()));
    }
    for (language, usage) in &found.usages {
        let slot = if usage.is_for_cuda { Slot::Verbatim } else { Slot::Only };
        all.push((slot(*language), usage.compile_flags.clone()));
        all.push((Slot::Launcher(*language), usage.launcher.clone()));
        all.push((Slot::Standard(*language), Vec::from_iter(usage.standard.clone())));
    }
    all.into_iter().map(|(slot, words)| Piece { slot, words }).collect()
}

impl Usages {
    /// Takes the next target in the order of building, and gives the pieces that it gets from its
    /// own public usage and from what it links.
    pub fn add(&mut self, node: &Node) -> Vec<u32> {
        let of_dependencies = |is_public: bool| {
            let chosen =
                node.dependencies.iter().filter(move |linked| linked.is_public == is_public);
            chosen.flat_map(|linked| of_dependency(linked.found))
        };
        let own = pieces(&node.target.public).chain(of_dependencies(true));
        let mut numbers = Vec::new();
        self.gather(own, &node.public_uses, &mut numbers);
        let public = numbers.clone();
        self.gather(of_dependencies(false), &node.private_uses, &mut numbers);
        self.passed_on.push(public);
        numbers
    }

    pub fn get(&self, number: u32) -> &Piece {
        &self.pieces[number as usize]
    }

    fn gather(&mut self, own: impl Iterator<Item = Piece>, uses: &[usize], out: &mut Vec<u32>) {
        let own: Vec<u32> = own.map(|piece| self.number(piece)).collect();
        let user = self.passed_on.len() + 1;
        for number in own.iter().chain(uses.iter().flat_map(|used| &self.passed_on[*used])) {
            if std::mem::replace(&mut self.last_user[*number as usize], user) != user {
                out.push(*number);
            }
        }
    }

    fn number(&mut self, piece: Piece) -> u32 {
        *self.numbers.entry(piece).or_insert_with_key(|piece| {
            self.pieces.push(piece.clone());
            self.last_user.push(0);
            self.pieces.len() as u32 - 1
        })
    }
}
