//! The arguments of `find_package`.

use super::version::{Setter, Wanted};
use crate::commands::system::find::route::Route;
use crate::commands::system::keywords::{check_registry_view, usage};
use crate::{Arg, Category, Interpreter, Isolation, Result, Value, bail, list};

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Need {
    #[default]
    Wanted,
    Required,
    Optional,
}

#[derive(Default)]
pub struct Request {
    pub name: Value,
    pub version: Option<Wanted>,
    pub is_exact: bool,
    pub is_quiet: bool,
    pub need: Need,
    /// The variable that made the package required, if the call did not.
    pub required_by: Option<String>,
    /// Each with whether it is required.
    components: Vec<(Value, bool)>,
    pub uses_module: bool,
    pub uses_config: bool,
    pub names: Vec<Value>,
    pub configs: Vec<Value>,
    pub route: Route,
    pub is_global: bool,
    pub bypasses_provider: bool,
    pub unwinds: bool,
    shares_policies: bool,
    shares_diagnostics: bool,
    registry_view: Option<Value>,
}

#[derive(Clone, Copy)]
enum List {
    None,
    Components,
    OptionalComponents,
    Names,
    Configs,
    Hints,
    Paths,
    Suffixes,
}

impl Request {
    pub fn parse(cx: &mut Interpreter, args: &[Arg]) -> Result<Self> {
        let [name, args @ ..] = args else {
            return Err(usage("find_package(<name> [<version>] [...])"));
        };
        let mut request = Request { name: name.into(), uses_config: true, ..Request::default() };
        let (mut list, mut config_word) = (List::None, None);
        let mut args = args.iter();
        while let Some(word) = args.next() {
            let previous = std::mem::replace(&mut list, List::None);
            match &word[..] {
                b"QUIET" => request.is_quiet = true,
                b"EXACT" => request.is_exact = true,
                b"GLOBAL" => request.is_global = true,
                b"MODULE" => request.uses_config = false,
                b"BYPASS_PROVIDER" => request.bypasses_provider = true,
                b"UNWIND_INCLUDE" => request.unwinds = true,
                b"NO_POLICY_SCOPE" => request.shares_policies = true,
                b"NO_DIAGNOSTIC_SCOPE" => request.shares_diagnostics = true,
                b"COMPONENTS" => list = List::Components,
                b"OPTIONAL_COMPONENTS" => list = List::OptionalComponents,
                b"REQUIRED" | b"OPTIONAL" => {
                    let need = if word == "REQUIRED" { Need::Required } else { Need::Optional };
                    if ![Need::Wanted, need].contains(&request.need) {
                        bail!("REQUIRED and OPTIONAL exclude each other");
                    }
                    (request.need, list) = (need, List::Components);
                }
                b"REGISTRY_VIEW" => {
                    let Some(view) = args.next() else { bail!("REGISTRY_VIEW needs a value") };
                    check_registry_view(view)?;
                    (request.registry_view, list) = (Some(view.into()), previous);
                }
                _ => match request.config_keyword(word) {
                    Some(next) => (list, config_word) = (next, Some(word)),
                    None => {
                        list = previous;
                        request.add(list, word)?;
                    }
                },
            }
        }
        request.uses_module = config_word.is_none();
        if let (Some(word), false) = (config_word, request.uses_config) {
            bail!("MODULE and {word} exclude each other");
        }
        request.settle(cx)?;
        Ok(request)
    }

    /// Takes a keyword that rules out a find module, and returns the list that it starts.
    fn config_keyword(&mut self, word: &[u8]) -> Option<List> {
        match word {
            b"NAMES" => Some(List::Names),
            b"CONFIGS" => Some(List::Configs),
            b"HINTS" => Some(List::Hints),
            b"PATHS" => Some(List::Paths),
            b"PATH_SUFFIXES" => Some(List::Suffixes),
            b"CONFIG" | b"NO_MODULE" | b"NO_CMAKE_BUILDS_PATH" => Some(List::None),
            flag => self.route.take_flag(flag).then_some(List::None),
        }
    }

    fn add(&mut self, list: List, word: &Value) -> Result<()> {
        match list {
            List::Components => self.components.push((word.clone(), true)),
            List::OptionalComponents => self.components.push((word.clone(), false)),
            List::Names => self.names.push(word.clone()),
            List::Hints => self.route.hints.push(word.clone()),
            List::Paths => self.route.paths.push(word.clone()),
            List::Suffixes => self.route.add_suffix(word),
            List::Configs
                if word.ends_with(b".cmake") && !word.iter().any(|byte| b":/\\".contains(byte)) =>
            {
                self.configs.push(word.clone());
            }
            List::Configs => {
                bail!("CONFIGS takes file names that end in .cmake, without a path, not `{word}`")
            }
            List::None => match Wanted::parse(word)? {
                Some(version) if self.version.is_none() => self.version = Some(version),
                _ => bail!("find_package does not understand `{word}` here"),
            },
        }
        Ok(())
    }

    /// Checks the whole, and adds what variables say.
    fn settle(&mut self, cx: &mut Interpreter) -> Result<()> {
        let is_both = |(name, is_required): &&(Value, bool)| {
            *is_required && self.components.contains(&(name.clone(), false))
        };
        if let Some((name, _)) = self.components.iter().find(is_both) {
            bail!("the component {name} is both required and optional");
        }
        if self.is_exact && self.version.as_ref().is_some_and(|version| version.highest.is_some()) {
            bail!("EXACT cannot go with a range of versions");
        }
        if self.is_exact && self.version.is_none() {
            self.is_exact = false;
            cx.diagnose(Category::Author, "Ignoring EXACT since no version is requested.")?;
        }
        // A find module that calls find_package for its own package hands its version on.
        if self.version.is_none() && cx.is_on(self.variable("FIND_MODULE")) {
            self.version = Wanted::parse(&cx.value(self.variable("FIND_VERSION_COMPLETE")))?;
            self.is_exact = cx.is_on(self.variable("FIND_VERSION_EXACT"));
        }
        let own = format!("CMAKE_REQUIRE_FIND_PACKAGE_{}", self.name);
        if self.need != Need::Required && cx.is_on(&own) {
            (self.need, self.required_by) = (Need::Required, Some(own));
        } else if self.need == Need::Wanted && cx.is_on("CMAKE_FIND_REQUIRED") {
            (self.need, self.required_by) =
                (Need::Required, Some("CMAKE_FIND_REQUIRED".to_owned()));
        }
        if self.names.is_empty() {
            self.names.push(self.name.clone());
        }
        Ok(())
    }

    /// The name of one of the package's variables.
    pub fn variable(&self, suffix: &str) -> String {
        format!("{}_{suffix}", self.name)
    }

    pub fn isolation(&self) -> Isolation {
        Isolation { policies: !self.shares_policies, diagnostics: !self.shares_diagnostics }
    }

    /// Sets the variables that tell the package's files about the call.
    pub fn describe(&self, cx: &mut Interpreter, set: Setter) {
        set(cx, "CMAKE_FIND_PACKAGE_NAME".to_owned(), self.name.clone());
        if cx.is_on("CMAKE_FIND_REQUIRED") {
            set(cx, "CMAKE_FIND_REQUIRED".to_owned(), Value::EMPTY);
        }
        if !self.components.is_empty() || !cx.is_on(self.variable("FIND_MODULE")) {
            set(
                cx,
                self.variable("FIND_COMPONENTS"),
                list::join(self.components.iter().map(|(name, _)| name)),
            );
        }
        for (component, is_required) in &self.components {
            set(cx, self.variable(&format!("FIND_REQUIRED_{component}")), (*is_required).into());
        }
        for (suffix, holds) in
            [("FIND_QUIETLY", self.is_quiet), ("FIND_REQUIRED", self.need == Need::Required)]
        {
            if holds {
                set(cx, self.variable(suffix), true.into());
            }
        }
        if let Some(version) = &self.version {
            version.describe(cx, &self.variable("FIND_VERSION"), set);
            set(cx, self.variable("FIND_VERSION_EXACT"), self.is_exact.into());
        }
        if let Some(view) = &self.registry_view {
            set(cx, self.variable("FIND_REGISTRY_VIEW"), view.clone());
        }
    }

    /// The names of the package's configuration files.
    pub fn config_names(&self) -> Vec<Value> {
        if !self.configs.is_empty() {
            return self.configs.clone();
        }
        let both = |name: &Value| {
            [format!("{name}Config.cmake"), format!("{}-config.cmake", name.text().to_lowercase())]
        };
        self.names.iter().flat_map(both).map(Value::from).collect()
    }

    /// The names of its files in the Common Package Specification.
    pub fn cps_names(&self) -> Vec<Value> {
        let both =
            |name: &Value| [format!("{name}.cps"), format!("{}.cps", name.text().to_lowercase())];
        let mut names: Vec<_> =
            self.names.iter().filter(|_| self.configs.is_empty()).flat_map(both).collect();
        names.dedup();
        names.into_iter().map(Value::from).collect()
    }
}
