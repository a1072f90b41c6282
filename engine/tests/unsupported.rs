//! Every error that the manual lists is one that a file test demands.

const PAGE: &str = include_str!("../../docs/unsupported.md");
const TESTS: [&str; 2] =
    [include_str!("codegen/unsupported/not-built.ll"), include_str!("codegen/unsupported/llc-too.ll")];

#[test]
fn the_listed_errors_are_the_tested_ones() {
    let rows = PAGE.lines().filter(|line| line.matches(" | ").count() == 1);
    let listed: Vec<_> = rows.filter_map(|row| row.split_once(" | `")?.1.strip_suffix("` |")).collect();
    let lines = TESTS.iter().flat_map(|file| file.lines());
    let tested: Vec<_> =
        lines.filter_map(|line| Some(line.strip_prefix("; REFUSED: ")?.split_once(" => ")?.1)).collect();
    assert!(!listed.is_empty());
    assert_eq!(listed, tested);
}
