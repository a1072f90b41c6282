//! The handle that shares the window between the source and the panes.

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::{KeyboardEvent, PointerEvent};

use crate::preferences::Preferences;

const KEY_STEP: f64 = 0.04;

/// `share` is the source's part of the space, from 0 to 1.
#[component]
pub fn Splitter(share: RwSignal<f64>) -> impl IntoView {
    let Preferences { is_side_by_side, .. } = expect_context();
    let handle = NodeRef::<Div>::new();
    let resize = move |wanted: f64| share.set(wanted.clamp(0.08, 0.8));
    let drag = move |event: PointerEvent| {
        let dragged = handle.get().filter(|handle| handle.has_pointer_capture(event.pointer_id()));
        let Some(area) = dragged.and_then(|handle| handle.parent_element()) else { return };
        let area = area.get_bounding_client_rect();
        resize(if is_side_by_side.get() {
            (f64::from(event.client_x()) - area.left()) / area.width()
        } else {
            (f64::from(event.client_y()) - area.top()) / area.height()
        });
    };
    let nudge = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowUp" | "ArrowLeft" => resize(share.get() - KEY_STEP),
        "ArrowDown" | "ArrowRight" => resize(share.get() + KEY_STEP),
        _ => {}
    };
    view! {
        <div
            node_ref=handle
            class="splitter"
            role="separator"
            tabindex="0"
            aria-label="Size of the source"
            aria-orientation=move || if is_side_by_side.get() { "vertical" } else { "horizontal" }
            aria-valuenow=move || format!("{:.0}", share.get() * 100.0)
            on:pointerdown=move |event| _ = handle.get().map(|handle| handle.set_pointer_capture(event.pointer_id()))
            on:pointermove=drag
            on:keydown=nudge
        ></div>
    }
}
