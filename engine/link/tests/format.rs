//! Links round-trip, old ones keep opening, and bad ones are refused.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use wavebolt_link::{Error, Filters, Place, State, decode, encode};
use wavebolt_report::Pane;

/// A link that people may have stored. Never regenerate it.
const VERSION_1: &str = include_str!("version-1.txt").trim_ascii();

fn sample() -> State {
    State {
        source: "define void @f() {\n  ret void ; é\n}\n".to_owned(),
        panes: vec![Pane::new("gfx900", ""), Pane::new("gfx1100", "-mattr=+wavefrontsize64")],
        filters: Filters { show_comments: true, ..Filters::default() },
        place: Place::default(),
    }
}

fn link_to(json: &[u8]) -> String {
    format!("#v1.{}", URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(json, 1)))
}

#[test]
fn a_state_round_trips() {
    assert_eq!(decode(&encode(&sample()).unwrap()), Ok(sample()));
}

#[test]
fn a_stored_version_1_link_opens() {
    assert_eq!(decode(VERSION_1), Ok(sample()));
    assert_eq!(decode(&format!("{VERSION_1}).")), Ok(sample()));
}

#[test]
fn a_place_and_a_pasted_listing_round_trip() {
    let mut state =
        State { place: Place { view: "graph".to_owned(), pane: 1, line: Some(7), ..Place::default() }, ..sample() };
    state.panes[1].listing = Some("s_endpgm\n".to_owned());
    assert_eq!(decode(&encode(&state).unwrap()), Ok(state));
}

#[test]
fn every_truncation_is_damaged() {
    for end in 0..VERSION_1.len() {
        assert_eq!(decode(&VERSION_1[..end]), Err(Error::Damaged), "cut at {end}");
    }
}

#[test]
fn a_changed_character_never_gives_another_state() {
    for at in 4..VERSION_1.len() {
        let mut link = VERSION_1.to_owned();
        link.replace_range(at..=at, if &VERSION_1[at..=at] == "A" { "B" } else { "A" });
        assert!(decode(&link).ok().is_none_or(|state| state == sample()), "changed at {at}");
    }
}

#[test]
fn a_later_version_is_named() {
    assert_eq!(decode("#v7.AAAA"), Err(Error::UnknownVersion(7)));
}

#[test]
fn unknown_fields_are_ignored_and_filters_default() {
    let state = decode(&link_to(br#"{"source":"","panes":[{"processor":"gfx900","flags":""}],"view":3}"#)).unwrap();
    assert_eq!(state.filters, Filters::default());
}

#[test]
fn pane_counts_are_limited() {
    assert_eq!(decode(&link_to(br#"{"source":"","panes":[]}"#)), Err(Error::PaneCount(0)));
    assert_eq!(encode(&State { panes: vec![Pane::default(); 9], ..sample() }), Err(Error::PaneCount(9)));
}

#[test]
fn inflation_stops_at_the_limit() {
    assert_eq!(decode(&link_to(&vec![b' '; 33 << 20])), Err(Error::TooLarge));
}
