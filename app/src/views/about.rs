//! What Wavebolt is, what its marks mean, and its keys.

use leptos::prelude::*;

use super::controls::{Modal, symbol};
use crate::marks::{self, Mark};

const KEYS: [(&str, &str); 6] = [
    ("F8, Shift+F8", "Next or previous wait difference"),
    ("Arrow keys in a pane", "Explain the line under the cursor, and light its IR"),
    ("Enter in a pane", "Inspect that line"),
    ("Escape", "Close the explanation"),
    ("Ctrl+F", "Search the source or the pane"),
    ("Tab", "Leave an editor; Ctrl+] indents"),
];

#[component]
pub fn About() -> impl IntoView {
    let is_open = RwSignal::new(false);
    let mark = |mark: Mark| view! { <dt>{symbol(mark)} {mark.label}</dt> <dd>{mark.meaning}</dd> };
    let key = |(keys, action): (&'static str, &'static str)| view! { <dt>{keys}</dt> <dd>{action}</dd> };
    view! {
        <button class="quiet" aria-haspopup="dialog" on:click=move |_| is_open.set(true)>
            "Help and keys"
        </button>
        <Modal title="About Wavebolt" is_open>
            <div class="dialog-body about">
                <p>
                    "Wavebolt is not LLVM. It is an independent code generator for AMD GPUs, measured against "
                    "llc 22, and its output can differ from llc's. Check with llc before you report a fault in LLVM."
                </p>
                <p>"It runs in this tab. Your IR is sent nowhere, unless you open it in Compiler Explorer."</p>
                <p><a href="docs/questions.html" target="_blank">"Five questions, and how to answer them"</a></p>
                <h3>"Instructions"</h3>
                <dl>{marks::GATES.map(marks::of_gate).map(mark)} {[marks::CAUSED, marks::DIVERGENT].map(mark)}</dl>
                <h3>"Waits"</h3>
                <dl>{marks::VERDICTS.map(marks::of_wait).map(mark)}</dl>
                <h3>"Keys"</h3>
                <dl>{KEYS.map(key)}</dl>
            </div>
        </Modal>
    }
}
