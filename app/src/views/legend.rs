//! The bar along the bottom, which says what the marks mean.

use leptos::prelude::*;

use super::about::About;
use super::controls::symbol;
use super::header::EmbedLink;
use crate::history;
use crate::marks::{self, Mark};

#[component]
pub fn Legend() -> impl IntoView {
    let entry = |mark: Mark| view! { <li title=mark.meaning>{symbol(mark)} {mark.label}</li> };
    view! {
        <footer class="legend">
            <ul aria-label="Marks on instructions">
                <li class="legend-title">"Instructions"</li>
                {marks::GATES.map(marks::of_gate).map(entry)}
            </ul>
            <ul aria-label="Marks on waits">
                <li class="legend-title">"Waits"</li>
                {marks::VERDICTS.map(marks::of_wait).map(entry)}
            </ul>
            {if history::is_embedded() { EmbedLink().into_any() } else { About().into_any() }}
        </footer>
    }
}
