//! The results as JUnit XML.

use super::results::{Code, Gate, Results, TestResult};

/// How a report starts. lit's own start in the same way.
pub const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites ";

struct Case<'a> {
    name: &'a str,
    seconds: f64,
    /// None for a pass.
    remark: Option<Remark<'a>>,
}

struct Remark<'a> {
    tag: Tag,
    message: String,
    text: &'a str,
}

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Failure,
    Error,
    Skipped,
}

impl Case<'_> {
    fn tag(&self) -> Option<Tag> {
        self.remark.as_ref().map(|remark| remark.tag)
    }
}

pub fn write(results: &Results) -> String {
    let mut suites: Vec<(String, Vec<Case>)> = Vec::new();
    for (suite_id, tests) in results.by_suite() {
        let gate = results.targets.get(&suite_id).cloned().unwrap_or_default();
        suites.push((suite_id, tests.into_iter().map(|test| case(test, &gate)).collect()));
    }
    // A report must not look green when the run was not.
    let errors = results.errors();
    let is_shown = results.problems.is_empty()
        && suites.iter().flat_map(|(_, cases)| cases).any(|case| case.tag() == Some(Tag::Error));
    if !errors.is_empty() && !is_shown {
        let remark = Remark { tag: Tag::Error, message: errors.join("; "), text: "" };
        let run = Case { name: "run", seconds: 0.0, remark: Some(remark) };
        suites.push(("offconf".to_owned(), vec![run]));
    }

    let mut xml = format!("{START}{}>\n", counts(suites.iter().flat_map(|(_, cases)| cases)));
    for (name, cases) in &suites {
        let name = attribute(name);
        xml += &format!("<testsuite name=\"{name}\" {}>\n", counts(cases.iter()));
        for case in cases {
            xml += &element(&name, case);
        }
        xml += "</testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn case<'a>(test: &'a TestResult, gate: &Gate) -> Case<'a> {
    let skipped = |message: &str| Remark { tag: Tag::Skipped, message: message.into(), text: "" };
    let remark = match &test.code {
        Code::Pass | Code::FlakyPass | Code::Fixed => None,
        Code::XFail => Some(skipped("expected to fail")),
        Code::Built => Some(skipped("only built")),
        Code::NoBuild => Some(skipped("nothing to build")),
        Code::Unsupported => Some(skipped(&test.output)),
        Code::NotRun => {
            let tag = if gate.fatal { Tag::Error } else { Tag::Skipped };
            Some(Remark { tag, message: format!("not run: {}", gate.reason), text: "" })
        }
        Code::Fail | Code::XPass | Code::Timeout | Code::Unresolved | Code::Other(_) => {
            Some(Remark { tag: Tag::Failure, message: test.code.to_string(), text: &test.output })
        }
    };
    Case { name: &test.id.name, seconds: test.seconds, remark }
}

fn counts<'a>(cases: impl Iterator<Item = &'a Case<'a>>) -> String {
    let tags: Vec<_> = cases.map(Case::tag).collect();
    let [failures, errors, skipped] = [Tag::Failure, Tag::Error, Tag::Skipped]
        .map(|wanted| tags.iter().filter(|tag| **tag == Some(wanted)).count());
    let tests = tags.len();
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"")
}

fn element(class: &str, case: &Case) -> String {
    let (name, seconds) = (attribute(case.name), case.seconds);
    let start = format!("<testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.3}\"");
    let Some(remark) = &case.remark else { return start + "/>\n" };
    let tag = match remark.tag {
        Tag::Failure => "failure",
        Tag::Error => "error",
        Tag::Skipped => "skipped",
    };
    let (message, text) = (attribute(&remark.message), text(remark.text));
    format!("{start}><{tag} message=\"{message}\">{text}</{tag}></testcase>\n")
}

fn text(text: &str) -> String {
    // XML 1.0 has no way to write these, not even as references.
    let is_banned = |character| matches!(character, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(is_banned, "\u{fffd}")).into_owned()
}

/// A reader turns plain line ends and tabs in an attribute into spaces.
fn attribute(value: &str) -> String {
    text(value).replace('\n', "&#10;").replace('\r', "&#13;").replace('\t', "&#9;")
}
