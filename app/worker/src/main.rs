//! The worker: takes a [`Job`] from the page, and answers with [`Reply`] messages, all in postcard.

use js_sys::{Array, Date, Uint8Array};
use wasm_bindgen::prelude::*;
use wavebolt_engine::{Job, Reply, Session};
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

/// After this long, a comparison pauses to let a newer one take its place.
const SLICE_MS: f64 = 100.0;

fn main() {
    // A panic leaves the instance unusable. The page replaces the worker when it hears of one.
    std::panic::set_hook(Box::new(|panic| send(&Reply::Panicked(panic.to_string()))));
    let mut session = Session::default();
    let on_message = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
        let job: Job = postcard::from_bytes(&Uint8Array::new(&event.data()).to_vec()).expect("the page sends a job");
        send(&match &job.query {
            Some(query) => Reply::Detail(session.detail(&job.request, query, || send(&Reply::Working(None)))),
            None => {
                let (start, on_step) = (Date::now(), |pane| send(&Reply::Working(pane)));
                let answer =
                    session.compare_until(&job.request, &job.skipped, on_step, || Date::now() - start > SLICE_MS);
                answer.map_or(Reply::Paused, Reply::Done)
            }
        });
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    send(&Reply::Ready);
}

fn send(reply: &Reply) {
    let bytes = Uint8Array::from(&postcard::to_stdvec(reply).expect("plain data always serializes")[..]);
    scope().post_message_with_transfer(&bytes, &Array::of1(&bytes.buffer())).expect("bytes can always be posted");
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}
