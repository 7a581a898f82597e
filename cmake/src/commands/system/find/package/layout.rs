//! The folders below a prefix in which a package's files may lie.

use std::ops::ControlFlow;

use super::request::Request;
use crate::commands::system::find::{candidates, listing};
use crate::commands::system::places::join;
use crate::commands::text::natural_order;
use crate::{Interpreter, Result, Value};

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Fixed(&'static str),
    AnyCase(&'static str),
    /// `lib/<architecture>`, `lib64`, `lib` or `share`.
    Libraries,
    /// The package's name, in any case.
    Name,
    /// The same, followed by anything.
    NameAndMore,
    /// The same, followed by this.
    NameAnd(&'static str),
    Any,
}

use Step::{Any, AnyCase, Fixed, Libraries, Name, NameAnd, NameAndMore};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Script,
    Cps,
}

type Layouts = &'static [(Format, &'static [Step])];

const LAYOUTS: Layouts = &[
    (Format::Cps, &[Name, AnyCase("cps")]),
    (Format::Cps, &[Name, Any, AnyCase("cps")]),
    (Format::Cps, &[AnyCase("cps"), Name]),
    (Format::Cps, &[AnyCase("cps"), Name, Any]),
    (Format::Cps, &[AnyCase("cps")]),
    (Format::Script, &[]),
    (Format::Script, &[AnyCase("cmake")]),
    (Format::Script, &[NameAndMore]),
    (Format::Script, &[NameAndMore, AnyCase("cmake")]),
    (Format::Script, &[NameAndMore, AnyCase("cmake"), NameAndMore]),
    (Format::Cps, &[Libraries, Fixed("cps"), Name]),
    (Format::Cps, &[Libraries, Fixed("cps"), Name, Any]),
    (Format::Cps, &[Libraries, Fixed("cps")]),
    (Format::Script, &[Libraries, Fixed("cmake"), NameAndMore]),
    (Format::Script, &[Libraries, NameAndMore]),
    (Format::Script, &[Libraries, NameAndMore, AnyCase("cmake")]),
    (Format::Script, &[NameAndMore, Libraries, Fixed("cmake"), NameAndMore]),
    (Format::Script, &[NameAndMore, Libraries, NameAndMore]),
    (Format::Script, &[NameAndMore, Libraries, NameAndMore, AnyCase("cmake")]),
];

#[rustfmt::skip]
const FRAMEWORKS: Layouts = &[
    (Format::Script, &[NameAnd(".framework"), Fixed("Resources")]),
    (Format::Script, &[NameAnd(".framework"), Fixed("Resources"), AnyCase("cmake")]),
    (Format::Script, &[NameAnd(".framework"), Fixed("Versions"), Any, Fixed("Resources")]),
    (Format::Script, &[NameAnd(".framework"), Fixed("Versions"), Any, Fixed("Resources"), AnyCase("cmake")]),
];

const APPLICATIONS: Layouts = &[
    (Format::Script, &[NameAnd(".app"), Fixed("Contents/Resources")]),
    (Format::Script, &[NameAnd(".app"), Fixed("Contents/Resources"), AnyCase("cmake")]),
];

/// Looks into one folder, and may end the search with a file.
pub type Visit<'a> =
    &'a mut dyn FnMut(&mut Interpreter, &Value, Format) -> Result<ControlFlow<Value>>;

pub struct Layout<'a> {
    request: &'a Request,
    libraries: Vec<Value>,
    order: Value,
    is_ascending: bool,
    layouts: Vec<Layouts>,
}

impl<'a> Layout<'a> {
    pub fn new(cx: &Interpreter, request: &'a Request) -> Self {
        let triple = cx.value("CMAKE_LIBRARY_ARCHITECTURE");
        let mut libraries = Vec::from_iter((!triple.is_empty()).then(|| join(b"lib", &triple)));
        libraries.extend(
            candidates::platform_lib_suffix(cx).map(|suffix| format!("lib{suffix}").into()),
        );
        libraries.extend(["lib".into(), "share".into()]);
        let is_ascending =
            cx.get("CMAKE_FIND_PACKAGE_SORT_DIRECTION").is_some_and(|it| it != "DEC");
        let mut layouts = vec![LAYOUTS];
        for (name, more) in [("APPBUNDLE", APPLICATIONS), ("FRAMEWORK", FRAMEWORKS)] {
            match &cx.value(format!("CMAKE_FIND_{name}"))[..] {
                b"FIRST" => layouts.insert(0, more),
                b"LAST" => layouts.push(more),
                b"ONLY" => layouts = vec![more],
                _ => {}
            }
        }
        Layout {
            layouts,
            request,
            libraries,
            order: cx.value("CMAKE_FIND_PACKAGE_SORT_ORDER"),
            is_ascending,
        }
    }

    pub fn search(
        &self,
        cx: &mut Interpreter,
        prefix: &Value,
        visit: Visit,
    ) -> Result<Option<Value>> {
        if !listing::is_folder(cx, prefix) {
            return Ok(None);
        }
        for &(format, steps) in self.layouts.iter().copied().flatten() {
            let mut folders = vec![prefix.clone()];
            for &step in steps {
                folders =
                    folders.iter().flat_map(|folder| self.children(cx, folder, step)).collect();
            }
            for folder in folders {
                let suffixed =
                    self.request.route.suffixes.iter().map(|suffix| join(&folder, suffix));
                for folder in std::iter::once(folder.clone()).chain(suffixed) {
                    if let ControlFlow::Break(file) = visit(cx, &folder, format)? {
                        return Ok(Some(file));
                    }
                }
            }
        }
        Ok(None)
    }

    fn children(&self, cx: &mut Interpreter, folder: &Value, step: Step) -> Vec<Value> {
        let fits = |name: &Value| match step {
            AnyCase(word) => name.eq_ignore_ascii_case(word.as_bytes()),
            Name => self.request.names.iter().any(|wanted| name.eq_ignore_ascii_case(wanted)),
            NameAndMore => self.request.names.iter().any(|wanted| {
                name.get(..wanted.len()).is_some_and(|start| start.eq_ignore_ascii_case(wanted))
            }),
            NameAnd(end) => name.strip_suffix(end.as_bytes()).is_some_and(|start| {
                self.request.names.iter().any(|wanted| start.eq_ignore_ascii_case(wanted))
            }),
            _ => true,
        };
        let mut names = match step {
            Fixed(name) => return vec![join(folder, name.as_bytes())],
            Libraries => return self.libraries.iter().map(|name| join(folder, name)).collect(),
            _ => listing::subfolders(cx, folder)
                .iter()
                .filter(|name| fits(name))
                .cloned()
                .collect::<Vec<_>>(),
        };
        if !matches!(step, AnyCase(_)) && self.order != "NONE" {
            names.sort_by(|one, other| {
                if self.order == "NAME" { one.cmp(other) } else { natural_order(one, other) }
            });
            if !self.is_ascending {
                names.reverse();
            }
        }
        names
            .iter()
            .map(|name| join(folder, name))
            .filter(|child| listing::is_folder(cx, child))
            .collect()
    }
}
