//! Properties whose value the libraries of a target have a say in.

use std::collections::BTreeSet;

use super::Generator;
use super::usage::Requirement;
use crate::project::commands::target_property;
use crate::project::genex::{Evaluation, Purpose, Scope, Usage, number};
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, PolicyState, Result, Value, bail, list, value};

pub const POSITION_INDEPENDENT: &str = "POSITION_INDEPENDENT_CODE";

/// How the values that a target and its libraries give make one.
#[derive(Clone, Copy, PartialEq)]
pub enum Agreement {
    Truth,
    Text,
    Least,
    Greatest,
}

const AGREEMENTS: [(&str, Agreement); 4] = [
    ("COMPATIBLE_INTERFACE_BOOL", Agreement::Truth),
    ("COMPATIBLE_INTERFACE_STRING", Agreement::Text),
    ("COMPATIBLE_INTERFACE_NUMBER_MIN", Agreement::Least),
    ("COMPATIBLE_INTERFACE_NUMBER_MAX", Agreement::Greatest),
];

const TRANSITIVE: [(&str, Usage); 2] = [
    ("TRANSITIVE_LINK_PROPERTIES", Usage::Link),
    ("TRANSITIVE_COMPILE_PROPERTIES", Usage::Compile),
];

/// Which of the properties that few projects use are set on any target.
pub struct InUse {
    position_independence: bool,
    agreements: bool,
    transitive: bool,
    pub link_overrides: bool,
    /// Whether any target asks to be in the compilation database.
    pub database: bool,
    /// The `SYSTEM` of each target.
    pub system: Vec<bool>,
}

impl InUse {
    pub fn new(model: &crate::project::model::Model) -> InUse {
        let is_set = |name: &str| model.targets.iter().any(|target| target.properties.has(name));
        InUse {
            position_independence: is_set("INTERFACE_POSITION_INDEPENDENT_CODE"),
            agreements: AGREEMENTS.iter().any(|(name, _)| is_set(name)),
            transitive: TRANSITIVE.iter().any(|(name, _)| is_set(name)),
            link_overrides: model
                .targets
                .iter()
                .flat_map(|it| it.properties.names())
                .any(|it| it.starts_with(b"LINK_LIBRARY_OVERRIDE")),
            database: model.targets.iter().any(|it| it.properties.is_on("EXPORT_COMPILE_COMMANDS")),
            system: model.targets.iter().map(|target| target.properties.is_on("SYSTEM")).collect(),
        }
    }
}

impl Generator<'_> {
    /// `$<TARGET_PROPERTY>`.
    pub(super) fn whole_property(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        name: &Value,
    ) -> Result<Value> {
        let (target, key) = (&self.model[id], (id, name.clone()));
        if self.open_properties.borrow().last() == Some(&key) {
            bail!("the {name} of `{}` refers to itself", target.name);
        }
        // What a longer cycle would add is being added already.
        if self.open_properties.borrow().contains(&key) {
            within.depends_on_head = true;
            return Ok(Value::EMPTY);
        }
        self.open_properties.borrow_mut().push(key);
        let value = self.open_property(within, id, name);
        self.open_properties.borrow_mut().pop();
        value
    }

    fn open_property(&self, within: &mut Evaluation, id: TargetId, name: &Value) -> Result<Value> {
        let target = &self.model[id];
        if name == "LINKER_LANGUAGE" && target.compiles() {
            return self.linker_language(id);
        }
        if target.compiles() && (name == "LOCATION" || name.starts_with(b"LOCATION_")) {
            let error = Error::new(format!("the LOCATION of `{}` cannot be read", target.name));
            return Err(error.help(format!("use $<TARGET_FILE:{}>", target.name)));
        }
        let is_for_libraries = matches!(within.scope.purpose, Purpose::Libraries(_));
        let stem = name.strip_prefix(b"INTERFACE_").unwrap_or(name);
        if let Some(usage) = self.transitive_usage(within, id, stem)? {
            let is_outermost = within.collected.is_none();
            within.collected.get_or_insert_default();
            let value = self.transitive_property(within, id, name, usage);
            within.collected.take_if(|_| is_outermost);
            return value;
        }
        if !is_for_libraries && target.compiles() {
            let mut agreements = self.agreements(id)?;
            agreements.push((POSITION_INDEPENDENT.into(), Agreement::Truth));
            if let Some((_, how)) = agreements.iter().find(|(known, _)| known == name) {
                let agreed = self.agreed(id, &name.text(), *how)?.unwrap_or_default();
                let is_truth = *how == Agreement::Truth && !target.properties.has(name);
                return Ok(if is_truth { value::is_on(&agreed).into() } else { agreed });
            }
        }
        Ok(target_property(self.cx, id, name).unwrap_or_default())
    }

    /// The libraries through which this property spreads, if it does.
    fn transitive_usage(
        &self,
        within: &Evaluation,
        id: TargetId,
        stem: &[u8],
    ) -> Result<Option<Usage>> {
        let is_new = |number| {
            self.cx.directory(within.scope.directory).policies.get(number) == PolicyState::New
        };
        if let Some(requirement) = Requirement::named(stem) {
            let is_link = requirement.is_for_link() && is_new(166);
            return Ok(Some(if is_link { Usage::Link } else { Usage::Compile }));
        }
        if matches!(within.scope.purpose, Purpose::Libraries(_)) {
            return Ok(None);
        }
        let spreads = || within.scope.spreads_libraries.unwrap_or_else(|| is_new(189));
        if stem == b"LINK_LIBRARIES" && spreads() {
            return Ok(Some(Usage::Link));
        }
        for (property, usage) in TRANSITIVE.into_iter().filter(|_| self.in_use.transitive) {
            let mut reached = self.follow_interfaces(vec![id], id, usage)?;
            reached.extend_from_slice(&self.used_targets(id, usage)?);
            let names =
                |it: &TargetId| self.model[*it].properties.get(property).unwrap_or_default();
            let is_stem = |name: &[u8]| name.strip_prefix(b"INTERFACE_").unwrap_or(name) == stem;
            if reached.iter().any(|it| list::items(&names(it)).any(|name| is_stem(&name))) {
                return Ok(Some(usage));
            }
        }
        Ok(None)
    }

    fn transitive_property(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        name: &Value,
        usage: Usage,
    ) -> Result<Value> {
        let stem = name.strip_prefix(b"INTERFACE_");
        let head = within.scope.head.filter(|_| stem.is_some()).unwrap_or(id);
        let (stem, is_interface) = (Value::from(stem.unwrap_or(name)), stem.is_some());
        let mut scope = Scope { head: Some(head), owner: Some(id), ..within.scope.clone() };
        match Requirement::named(&stem) {
            _ if stem == "LINK_LIBRARIES" => scope.purpose = Purpose::Libraries(usage),
            Some(it) if it.is_for_link() && scope.purpose == Purpose::Other => {
                scope.purpose = Purpose::HostLink
            }
            _ => {}
        }
        within.depends_on_head |= is_interface;
        let givers = if is_interface {
            self.follow_interfaces(vec![id], head, usage)?
        } else {
            self.used_targets(id, usage)?.to_vec()
        };
        let mut items = within.within(scope.clone(), |inner| match Requirement::named(&stem) {
            _ if is_interface => Ok(Vec::new()),
            Some(requirement) => self.own_requirement(inner, id, requirement),
            None => self.items(inner, self.model[id].properties.entries(name)),
        })?;
        for giver in givers {
            if within.collected.as_mut().is_some_and(|all| !all.insert((giver, stem.clone()))) {
                continue;
            }
            let entries = self.model[giver].properties.entries(format!("INTERFACE_{stem}"));
            let scope = Scope { owner: Some(giver), ..scope.clone() };
            items.extend(within.within(scope, |inner| self.items(inner, entries))?);
        }
        Ok(list::join(items.iter().map(|item| &item.text)))
    }

    /// The further properties that the target or any of its libraries makes part of an interface.
    pub fn further_properties(&self, id: TargetId) -> Result<BTreeSet<Value>> {
        let mut names = BTreeSet::new();
        if !self.in_use.agreements && !self.in_use.transitive {
            return Ok(names);
        }
        let listings = AGREEMENTS.iter().map(|it| it.0).chain(TRANSITIVE.iter().map(|it| it.0));
        for listing in listings {
            let usage = if listing.contains("LINK") { Usage::Link } else { Usage::Compile };
            for reached in self.follow_interfaces(vec![id], id, usage)? {
                let listed = self.model[reached].properties.get(listing).unwrap_or_default();
                names.extend(list::values(&listed));
            }
        }
        Ok(names)
    }

    /// The properties on which the target and its libraries must agree.
    fn agreements(&self, id: TargetId) -> Result<Vec<(Value, Agreement)>> {
        let mut all = Vec::new();
        if self.model[id].kind == TargetKind::Object {
            return Ok(all);
        }
        for (property, how) in AGREEMENTS.into_iter().filter(|_| self.in_use.agreements) {
            let mut names = BTreeSet::new();
            for used in self.used_targets(id, Usage::Compile)?.iter() {
                names.extend(list::split(
                    &self.model[*used].properties.get(property).unwrap_or_default(),
                ));
            }
            all.extend(names.into_iter().map(|name| (name, how)));
        }
        Ok(all)
    }

    pub(super) fn check_compatible(&self, id: TargetId) -> Result<()> {
        self.agreements(id)?
            .iter()
            .try_for_each(|(name, how)| self.agreed(id, &name.text(), *how).map(drop))
    }

    /// Whether its code is position independent, if anything says so.
    pub(super) fn position_independence(&self, id: TargetId) -> Result<Option<bool>> {
        let target = &self.model[id];
        let value = if self.in_use.position_independence {
            self.agreed(id, POSITION_INDEPENDENT, Agreement::Truth)?
        } else {
            target.properties.get(POSITION_INDEPENDENT)
        };
        Ok(value.map(|value| value::is_on(&value)))
    }

    fn agreed(&self, id: TargetId, name: &str, how: Agreement) -> Result<Option<Value>> {
        let (target, interface) = (&self.model[id], format!("INTERFACE_{name}"));
        let mut agreed = target.properties.get(name);
        for used in self.used_targets(id, Usage::Compile)?.iter() {
            let Some(mut wanted) = self.model[*used].properties.get(&interface) else { continue };
            let place = self.place_of(*used, &interface);
            if name == POSITION_INDEPENDENT {
                wanted = self.evaluate(&wanted, place, &self.scope(id))?;
            }
            let Some(before) = agreed.replace(wanted.clone()) else { continue };
            let number = |text: &Value| number(text).ok();
            match (how, number(&before).zip(number(&wanted))) {
                (Agreement::Truth, _) if value::is_on(&before) == value::is_on(&wanted) => {
                    agreed = Some(before)
                }
                (Agreement::Text, _) if before == wanted => {}
                (Agreement::Least, Some((old, new))) if new < old => {}
                (Agreement::Greatest, Some((old, new))) if new > old => {}
                (Agreement::Least | Agreement::Greatest, Some(_)) => agreed = Some(before),
                _ => {
                    let (user, library) = (&target.name, &self.model[*used].name);
                    let error = Error::new(format!(
                        "the {name} of `{user}` is {before}, and its library `{library}` needs {wanted}"
                    ));
                    return Err(self.at(error, place));
                }
            }
        }
        Ok(agreed)
    }
}
