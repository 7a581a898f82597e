//! What fixtures and `DEPENDS` mean: which tests come along, which wait, and which stay together.

use itertools::Itertools;
use offconf_cmake::regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::test::{RepeatMode, Test};
use crate::error::{Error, Result};

/// The positions of tests, by a name that they hold in one of their lists.
type Index<'a> = FxHashMap<&'a str, Vec<usize>>;

/// The fixtures whose setups and cleanups do not come along by themselves.
#[derive(Default)]
pub struct FixtureLimits {
    pub setups: Vec<Regex>,
    pub cleanups: Vec<Regex>,
}

/// For each test, by position.
pub struct Order {
    /// The tests that must end first.
    pub waits_for: Vec<Vec<usize>>,
    /// Those of them that must also pass.
    pub setups: Vec<Vec<usize>>,
}

fn index<'a>(tests: &'a [Test], names: fn(&Test) -> &[String]) -> Index<'a> {
    let mut index = Index::default();
    for (at, test) in tests.iter().enumerate() {
        names(test).iter().for_each(|name| index.entry(name).or_default().push(at));
    }
    index
}

fn look_up(index: &Index, names: &[String]) -> Vec<usize> {
    names.iter().filter_map(|name| index.get(name.as_str())).flatten().copied().collect()
}

fn own_name(test: &Test) -> &[String] {
    std::slice::from_ref(&test.name)
}

/// Also chooses the setups and cleanups of the fixtures that chosen tests require.
pub fn with_fixtures(tests: &[Test], mut chosen: Vec<bool>, limits: &FixtureLimits) -> Vec<bool> {
    let setups = index(tests, |test| &test.sets_up);
    let cleanups = index(tests, |test| &test.cleans_up);
    let mut pending = chosen.iter().positions(|is_chosen| *is_chosen).collect_vec();
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        let test = &tests[at];
        for fixture in test.fixtures.iter().filter(|it| !test.is_disabled && seen.insert(*it)) {
            for (index, limits) in [(&setups, &limits.setups), (&cleanups, &limits.cleanups)] {
                if limits.iter().any(|pattern| pattern.is_match(fixture.as_bytes())) {
                    continue;
                }
                for other in index.get(fixture.as_str()).into_iter().flatten() {
                    if !std::mem::replace(&mut chosen[*other], true) {
                        pending.push(*other);
                    }
                }
            }
        }
    }
    chosen
}

impl Order {
    pub fn of(tests: &[Test]) -> Result<Order> {
        let (names, users) = (index(tests, own_name), index(tests, |test| &test.fixtures));
        let setups = index(tests, |test| &test.sets_up);
        let mut order = Order { waits_for: Vec::new(), setups: Vec::new() };
        for test in tests {
            let own_setups = look_up(&setups, &test.fixtures);
            let before_cleanup = [&users, &setups].map(|index| look_up(index, &test.cleans_up));
            let mut earlier = [look_up(&names, &test.after), own_setups.clone()].concat();
            // One test may both set a fixture up and clean it up.
            earlier.extend(before_cleanup.concat().into_iter().filter(|at| {
                tests[*at].number != test.number
                    || test.fixtures.iter().any(|it| test.cleans_up.contains(it))
            }));
            order.waits_for.push(earlier);
            order.setups.push(own_setups);
        }
        order.refuse_cycle(tests)?;
        Ok(order)
    }

    fn refuse_cycle(&self, tests: &[Test]) -> Result<()> {
        let mut later = vec![Vec::new(); tests.len()];
        for (at, earlier) in self.waits_for.iter().enumerate() {
            earlier.iter().for_each(|other| later[*other].push(at));
        }
        let mut open = self.waits_for.iter().map(Vec::len).collect_vec();
        let mut free = open.iter().positions(|count| *count == 0).collect_vec();
        while let Some(at) = free.pop() {
            for other in &later[at] {
                open[*other] -= 1;
                free.extend((open[*other] == 0).then_some(*other));
            }
        }
        let Some(mut at) = open.iter().position(|count| *count > 0) else { return Ok(()) };
        let mut path = Vec::new();
        while !path.contains(&at) {
            path.push(at);
            at = self.waits_for[at].iter().copied().find(|other| open[*other] > 0).unwrap_or(at);
        }
        let cycle = path.iter().skip_while(|other| **other != at).chain([&at]);
        let names = cycle.map(|at| &tests[*at].name).join(" -> ");
        Err(Error::new(format!("these tests wait for each other in a cycle: {names}"))
            .help("see their fixtures, and the tests that they come after"))
    }
}

/// Sets of positions that can be joined.
struct Partition(Vec<usize>);

impl Partition {
    fn new(size: usize) -> Partition {
        Partition((0..size).collect())
    }

    fn leader(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, members: &[usize]) {
        for pair in members.windows(2) {
            let leaders = [self.leader(pair[0]), self.leader(pair[1])];
            self.0[leaders[0].max(leaders[1])] = leaders[0].min(leaders[1]);
        }
    }

    /// In the order of their first members.
    fn sets(mut self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.0.len()];
        (0..self.0.len()).for_each(|at| sets[self.leader(at)].push(at));
        sets.retain(|set| !set.is_empty());
        sets
    }
}

/// The sets of tests that must run on one node: by fixtures, order or locks.
pub fn inseparable(tests: &[Test]) -> Result<Vec<Vec<usize>>> {
    let mut partition = Partition::new(tests.len());
    for (at, earlier) in Order::of(tests)?.waits_for.iter().enumerate() {
        earlier.iter().for_each(|other| partition.join(&[at, *other]));
    }
    index(tests, |test| &test.locks).values().for_each(|holders| partition.join(holders));
    Ok(partition.sets())
}

/// The sets of tests that are repeated as one, each with whether it is repeated at all.
pub fn repeated_together(tests: &[Test]) -> Result<Vec<(Vec<usize>, bool)>> {
    let (users, mut servers) = (index(tests, |it| &it.fixtures), index(tests, |it| &it.sets_up));
    for (fixture, cleanups) in index(tests, |test| &test.cleans_up) {
        servers.entry(fixture).or_default().extend(cleanups);
    }
    let (mut partition, mut is_repeated) = (Partition::new(tests.len()), vec![true; tests.len()]);
    for (fixture, servers) in servers {
        let Ok(mode) = servers.iter().filter_map(|at| tests[*at].repeat_mode).dedup().at_most_one()
        else {
            let message = format!("the tests of `{fixture}` differ in FIXTURE_REPEAT_MODE");
            return Err(Error::new(message));
        };
        match mode.or(tests[servers[0]].default_repeat_mode) {
            Some(RepeatMode::AroundAll) => servers.iter().for_each(|at| is_repeated[*at] = false),
            Some(RepeatMode::AroundEach) => {
                partition.join(&[&servers[..], users.get(fixture).map_or(&[], |it| it)].concat());
            }
            Some(RepeatMode::Separately) | None => {}
        }
    }
    let with_flag = |set: Vec<usize>| {
        let is_repeated = set.iter().any(|at| is_repeated[*at]);
        (set, is_repeated)
    };
    Ok(partition.sets().into_iter().map(with_flag).collect())
}
