//! The permalink format: the page's whole state as a URL fragment.
//!
//! Version 1 is `v1.` followed by the state as JSON, compressed with zlib and written in URL-safe
//! base64. zlib's checksum tells a damaged link from a different one. Links must open in every later
//! release, so a new field needs a default, and any other change needs a new version beside this one.

use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use wavebolt_report::{MAX_PANES, MAX_SOURCE_BYTES, Pane};

/// Leaves room for JSON's escapes around the largest source.
const MAX_INFLATED_BYTES: usize = 2 * MAX_SOURCE_BYTES;
const COMPRESSION_LEVEL: u8 = 6;

/// Everything that a link holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub source: String,
    pub panes: Vec<Pane>,
    #[serde(default)]
    pub filters: Filters,
    #[serde(default)]
    pub place: Place,
}

impl State {
    pub fn new(source: String, panes: Vec<Pane>) -> Self {
        Self { source, panes, filters: Filters::default(), place: Place::default() }
    }
}

/// Where the person was looking.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// The open view's name, or empty. A name that this release does not know opens none.
    pub view: String,
    /// The index of the pane that the view and the line belong to.
    pub pane: usize,
    /// The selected line of that pane's assembly, from 0.
    pub line: Option<u32>,
    /// The selected line of the source, from 1.
    pub source_line: Option<u32>,
    /// The function that the view is about.
    pub function: String,
    /// What the instruction table is searched for.
    pub search: String,
    /// The inputs that the Run view has been told to use, and how many steps it has run.
    pub trial: Option<usize>,
    pub step: usize,
}

/// What is shown besides instructions and labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filters {
    pub show_directives: bool,
    pub show_comments: bool,
    pub show_counters: bool,
    pub show_divergence: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Damaged,
    UnknownVersion(u32),
    TooLarge,
    PaneCount(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged => write!(f, "the link is damaged; it may have been cut short when it was copied"),
            Self::UnknownVersion(version) => {
                write!(f, "the link has format version {version}, which this release of Wavebolt does not know")
            }
            Self::TooLarge => write!(f, "a link holds at most {} MiB of source", MAX_SOURCE_BYTES >> 20),
            Self::PaneCount(count) => write!(f, "a link holds 1 to {MAX_PANES} panes, not {count}"),
        }
    }
}

impl std::error::Error for Error {}

/// The fragment for `state`, with its leading `#`.
pub fn encode(state: &State) -> Result<String, Error> {
    check_limits(state)?;
    let json = serde_json::to_vec(state).expect("strings and booleans always serialize");
    if json.len() > MAX_INFLATED_BYTES {
        return Err(Error::TooLarge);
    }
    Ok(format!("#v1.{}", URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, COMPRESSION_LEVEL))))
}

/// Reads a fragment, with or without its leading `#`.
pub fn decode(fragment: &str) -> Result<State, Error> {
    let fragment = fragment.strip_prefix('#').unwrap_or(fragment);
    let (version, payload) = fragment.strip_prefix('v').and_then(|rest| rest.split_once('.')).ok_or(Error::Damaged)?;
    match version.parse().map_err(|_| Error::Damaged)? {
        1 => decode_version_1(payload),
        other => Err(Error::UnknownVersion(other)),
    }
}

fn decode_version_1(payload: &str) -> Result<State, Error> {
    // A link at the end of a sentence often takes the punctuation with it.
    let payload = payload.trim_end_matches(['.', ',', ';', ')']);
    let compressed = URL_SAFE_NO_PAD.decode(payload).map_err(|_| Error::Damaged)?;
    let json = decompress_to_vec_zlib_with_limit(&compressed, MAX_INFLATED_BYTES)
        .map_err(|error| if error.status == TINFLStatus::HasMoreOutput { Error::TooLarge } else { Error::Damaged })?;
    let state = serde_json::from_slice(&json).map_err(|_| Error::Damaged)?;
    check_limits(&state)?;
    Ok(state)
}

fn check_limits(state: &State) -> Result<(), Error> {
    let listings = state.panes.iter().flat_map(|pane| &pane.listing);
    if state.source.len() + listings.map(String::len).sum::<usize>() > MAX_SOURCE_BYTES {
        return Err(Error::TooLarge);
    }
    if !(1..=MAX_PANES).contains(&state.panes.len()) {
        return Err(Error::PaneCount(state.panes.len()));
    }
    Ok(())
}
