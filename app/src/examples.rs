//! The examples menu: one entry for each behaviour, with the targets that show it best.

use wavebolt_link::State;
use wavebolt_report::Pane;

use crate::place::View;

pub struct Example {
    pub title: &'static str,
    /// Each is a processor, then its flags if any.
    pub panes: &'static [&'static str],
    source: &'static str,
    /// The view that opens with it, if any.
    view: &'static [View],
}

impl Example {
    pub fn state(&self) -> State {
        let pane = |text: &&str| {
            let (processor, flags) = text.split_once(' ').unwrap_or((text, ""));
            Pane::new(processor, flags)
        };
        let mut state = State::new(self.source.to_owned(), self.panes.iter().map(pane).collect());
        state.place.view = self.view.iter().map(|view| view.name()).collect();
        state
    }
}

macro_rules! examples {
    ($($file:literal, $title:literal, $panes:expr $(, $view:expr)?;)*) => {
        &[$(Example { title: $title, panes: &$panes, view: &[$($view)?], source: include_str!(concat!("../../public/examples/", $file)) }),*]
    };
}

/// A first visit opens the first.
pub const ALL: &[Example] = examples! {
    "sample-and-load.ll", "A sample, a load and a minimum", ["gfx900", "gfx1100", "gfx1200"];
    "wait-counters.ll", "Wait counters through the generations", ["gfx900", "gfx1030", "gfx1200"];
    "wait-gates.ll", "Waits that only some targets have", ["gfx1100", "gfx1200", "gfx1250"];
    "minimum.ll", "Minimum: scalar, vector or expanded", ["gfx1100", "gfx950", "gfx1200"];
    "f16.ll", "Half-precision fma and division", ["gfx803", "gfx900", "gfx1100"];
    "mad-u64.ll", "v_mad_u64_u32 and a forwarding bug", ["gfx1030", "gfx1100", "gfx1200"];
    "image-variants.ll", "Sample and gather variants", ["gfx900", "gfx1100"];
    "image-dmask.ll", "dmask shrinks to the channels used", ["gfx600", "gfx1200"];
    "image-tfe.ll", "TFE and its zeroed results", ["gfx900", "gfx1100", "gfx1100 -mattr=-enable-prt-strict-null"];
    "image-nsa.ll", "NSA against contiguous addresses", ["gfx900", "gfx1030"];
    "image-cache-policy.ll", "unorm and cache policy", ["gfx900", "gfx1200"];
    "whole-quad-mode.ll", "Whole quad mode", ["gfx900", "gfx1100", "gfx1100 -mattr=+wavefrontsize64"];
    "waterfall.ll", "A waterfall loop for a divergent sampler", ["gfx900", "gfx1030", "gfx1200"];
    "step-helper-lanes.ll", "Run: helper lanes switch on", ["gfx1100"], View::Run;
    "step-waterfall.ll", "Run: a waterfall loop peels off lanes", ["gfx1100"], View::Run;
    "divergent-loop.ll", "A divergent branch in a loop", ["gfx900", "gfx1100"];
    "reduction.ll", "A reduction through LDS", ["gfx942", "gfx1100", "gfx1200"];
    "tiled-gemm.ll", "A tiled matrix multiplication", ["gfx942", "gfx1100", "gfx1200"];
    "mfma-and-wmma.ll", "MFMA against WMMA", ["gfx942", "gfx1100"];
    "bindless.ll", "A bindless pixel shader", ["gfx900", "gfx1030", "gfx1200"];
    "missing-wait.s", "Assembly with a missing wait", ["gfx942", "gfx1100"];
};
