//! Comparing panes.

use wavebolt_engine::{Comparison, Diagnostic, MAX_SOURCE_BYTES, Pane, Request, Session, Verdict};

const SHADER: &str = "define amdgpu_ps void @f() {\n  ret void\n}\n";

fn request(source: &str, processors: &[&str]) -> Request {
    Request { source: source.to_owned(), panes: processors.iter().map(|processor| Pane::new(processor, "")).collect() }
}

fn compare(source: &str, processors: &[&str]) -> Result<Comparison, Vec<Diagnostic>> {
    Session::default().compare(&request(source, processors), &[], |_| {})
}

#[test]
fn only_what_changed_is_compiled() {
    let mut session = Session::default();
    let mut compiled_panes = |source: &str, processors: &[&str]| {
        let mut panes = Vec::new();
        let answer = session.compare(&request(source, processors), &[], |pane| panes.extend(pane));
        assert_eq!(answer, compare(source, processors));
        panes
    };
    assert_eq!(compiled_panes(SHADER, &["gfx900", "gfx1100", "gfx900"]), [0, 1]);
    assert_eq!(compiled_panes(SHADER, &["gfx1100", "gfx1200", "gfx900"]), [1]);
    assert_eq!(compiled_panes(&SHADER.replace("@f", "@g"), &["gfx1100"]), [0]);
}

#[test]
fn a_skipped_pane_shows_the_reason_and_is_not_compiled() {
    let (reason, mut panes) = (Diagnostic::general("it crashed"), Vec::new());
    let request = request(SHADER, &["gfx900", "gfx1100"]);
    let comparison = Session::default().compare(&request, &[(0, reason.clone())], |pane| panes.extend(pane)).unwrap();
    assert_eq!(panes, [1]);
    assert_eq!((comparison.panes[0].text.as_str(), &comparison.panes[0].diagnostics[..]), ("", &[reason][..]));
}

#[test]
fn a_source_with_nothing_to_compile_gives_its_errors() {
    let errors = compare(&SHADER.replace("ret", "rat"), &["gfx900"]).unwrap_err();
    assert_eq!(errors[0].position.map(|at| (at.line, at.column)), Some((2, 3)));
}

#[test]
fn limits_are_refused() {
    assert!(compare(SHADER, &["gfx900"; 9]).unwrap_err()[0].message.contains("at most 8 panes"));
    assert!(compare(&" ".repeat(MAX_SOURCE_BYTES + 1), &["gfx900"]).unwrap_err()[0].message.contains("16 MiB"));
}

#[test]
fn an_unknown_processor_costs_one_pane() {
    let comparison = compare(SHADER, &["gfx9000", "gfx900"]).unwrap();
    assert!(comparison.panes[0].diagnostics[0].message.contains("'gfx9000' is not an amdgcn processor"));
    assert!(comparison.panes[1].text.contains("s_endpgm"));
}

#[test]
fn a_panes_processor_wins_over_a_functions() {
    let source = "define void @f() \"target-cpu\"=\"gfx900\" {\n  ret void\n}\n";
    assert!(compare(source, &["gfx1200"]).unwrap().panes[0].text.contains("s_wait_kmcnt"));
}

#[test]
fn origins_pair_the_first_examples_waits() {
    let comparison = compare(include_str!("../../public/examples/sample-and-load.ll"), &["gfx900", "gfx1200"]).unwrap();
    let [older, newer] = &comparison.panes[..] else { panic!("two panes") };
    let twins =
        older.waits.iter().map(|wait| newer.waits[wait.counterparts[0].wait.unwrap() as usize].counter.as_str());
    assert_eq!(twins.collect::<Vec<_>>(), ["samplecnt", "loadcnt"]);
    assert_eq!(
        comparison.wait_differences.iter().map(|group| group.verdict).collect::<Vec<_>>(),
        [Verdict::OtherCounter; 2]
    );
}

#[test]
fn a_paused_comparison_goes_on_from_where_it_stopped() {
    let (mut session, mut panes, processors) = (Session::default(), Vec::new(), ["gfx900", "gfx1100", "gfx1200"]);
    let mut resume = || session.compare_until(&request(SHADER, &processors), &[], |pane| panes.extend(pane), || true);
    assert_eq!([resume(), resume(), resume()], [None, None, Some(compare(SHADER, &processors))]);
    assert_eq!(panes, [0, 1, 2]);
}
