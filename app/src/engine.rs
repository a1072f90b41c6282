//! Runs the engine in a worker, and replaces a worker that panics or hangs.
//!
//! One job runs at a time and only the newest waits. A long job pauses between panes, where a newer one takes its
//! place. The worker says which pane it is working on, so when it dies the job runs again without that pane, and the
//! other panes still get their output.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use js_sys::{Date, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use wavebolt_report::{Diagnostic, Job, Reply};
use web_sys::{ErrorEvent, Event, MessageEvent, Worker, WorkerOptions, WorkerType};

use crate::details::Details;
use crate::results::{Output, Results, Status};
use crate::workspace::{PaneId, Workspace};

/// How long one step of a job may take before the worker counts as hung.
const STEP_LIMIT_SECONDS: u32 = 10;
/// How long a job that is no longer wanted may hold up the next, at least. A new worker costs less than this.
const SUPERSEDED_LIMIT_MS: u32 = 500;

#[derive(Clone)]
pub struct Engine(Rc<RefCell<Supervisor>>);

#[derive(Default)]
struct Supervisor {
    url: String,
    worker: Option<Connection>,
    running: Option<Running>,
    waiting: Option<Task>,
}

struct Task {
    job: Job,
    destination: Destination,
}

enum Destination {
    Panes(Vec<PaneId>, Results),
    View(Details),
}

impl Task {
    fn report_failure(self, message: String) {
        match self.destination {
            Destination::Panes(_, results) => results.status.set(Status::Failed(message)),
            Destination::View(_) => self.deliver(Reply::Detail(Err(message))),
        }
    }

    fn deliver(self, reply: Reply) {
        match (self.destination, reply) {
            (Destination::Panes(ids, results), Reply::Done(Ok(comparison))) => {
                results.output.set(Some(Arc::new(Output { ids, panes: self.job.request.panes, comparison })));
                results.status.set(Status::Current);
            }
            (Destination::Panes(_, results), Reply::Done(Err(diagnostics))) => {
                results.status.set(Status::Invalid(diagnostics))
            }
            (Destination::View(details), Reply::Detail(answer)) => {
                details.answer.set(self.job.query.map(|query| (query, answer.map(Arc::new))));
                details.progress.set(None);
            }
            _ => {}
        }
    }
}

struct Running {
    task: Task,
    pane: Option<usize>,
    started: f64,
    watchdog: Timeout,
    superseded: Option<Timeout>,
}

struct Connection {
    worker: Worker,
    is_ready: bool,
    /// The longest that it has taken over a job, in milliseconds. A new worker would have to do that work again.
    longest_job: u32,
    _listeners: [EventListener; 2],
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

impl Engine {
    /// Its worker starts when it is first needed.
    pub fn new(url: &str) -> Self {
        Self(Rc::new(RefCell::new(Supervisor { url: url.to_owned(), ..Supervisor::default() })))
    }

    /// Recompiles whenever the workspace changes.
    pub fn follow(self, workspace: Workspace, results: Results) {
        let engine = self.clone();
        let stop = move |_: &(), _: Option<&()>, _| {
            engine.0.borrow_mut().cancel();
            results.status.set(Status::Failed("Compiling was stopped.".to_owned()));
        };
        Effect::watch(move || results.stop.track(), stop, false);
        Effect::new(move || {
            results.retry.track();
            let job = Job { request: workspace.request(), skipped: Vec::new(), query: None };
            results.status.set(Status::Compiling);
            results.progress.set(0);
            self.submit(Task { job, destination: Destination::Panes(workspace.pane_ids(), results) });
        });
    }

    /// Works out the open view whenever it or the workspace changes. Closing the view ends any work on it.
    pub fn answer(self, workspace: Workspace, details: Details) {
        Effect::new(move || {
            let query = details.query.get();
            details.progress.set(query.as_ref().map(|_| 0));
            if query.is_some() {
                let job = Job { request: workspace.request(), skipped: Vec::new(), query };
                self.submit(Task { job, destination: Destination::View(details) });
            } else {
                self.0.borrow_mut().cancel();
            }
        });
    }

    fn submit(&self, task: Task) {
        {
            let Supervisor { waiting, running, worker, .. } = &mut *self.0.borrow_mut();
            *waiting = Some(task);
            if let (Some(running), Some(worker)) = (running, worker) {
                let patience = SUPERSEDED_LIMIT_MS.max(2 * worker.longest_job);
                running.superseded.get_or_insert_with(|| self.fail_after(patience));
            }
        }
        self.dispatch();
    }

    /// Starts a worker if there is none, and gives it the waiting task if it is free.
    pub fn dispatch(&self) {
        let supervisor = &mut *self.0.borrow_mut();
        let Some(connection) = &supervisor.worker else {
            match self.connect(&supervisor.url) {
                Ok(connection) => supervisor.worker = Some(connection),
                Err(_) => supervisor.report_load_failure(),
            }
            return;
        };
        if connection.is_ready
            && supervisor.running.is_none()
            && let Some(task) = supervisor.waiting.take()
        {
            let bytes = postcard::to_stdvec(&task.job).expect("plain data always serializes");
            connection.worker.post_message(&Uint8Array::from(&bytes[..])).expect("bytes can always be posted");
            let watchdog = self.fail_after(STEP_LIMIT_SECONDS * 1000);
            supervisor.running = Some(Running { task, pane: None, started: Date::now(), watchdog, superseded: None });
        }
    }

    fn connect(&self, url: &str) -> Result<Connection, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options(url, &options)?;
        let listen = |name, handle: fn(&Self, &Event)| {
            let engine = self.clone();
            EventListener::new(&worker, name, move |event| handle(&engine, event))
        };
        let listeners = [listen("message", Self::on_message), listen("error", Self::on_error)];
        Ok(Connection { worker, is_ready: false, longest_job: 0, _listeners: listeners })
    }

    fn on_message(&self, event: &Event) {
        let bytes = Uint8Array::new(&event.unchecked_ref::<MessageEvent>().data()).to_vec();
        match postcard::from_bytes(&bytes) {
            Ok(Reply::Ready) => {
                self.0.borrow_mut().worker.iter_mut().for_each(|connection| connection.is_ready = true);
                self.dispatch();
            }
            Ok(Reply::Working(pane)) => {
                if let Some(running) = &mut self.0.borrow_mut().running {
                    running.pane = pane;
                    match (&running.task.destination, pane) {
                        (Destination::View(details), _) => {
                            details.progress.update(|steps| *steps = steps.map(|steps| steps + 1))
                        }
                        (Destination::Panes(_, results), Some(pane)) => results.progress.set(pane),
                        _ => {}
                    }
                    running.watchdog = self.fail_after(STEP_LIMIT_SECONDS * 1000);
                }
            }
            Ok(reply @ (Reply::Paused | Reply::Done(_) | Reply::Detail(_))) => {
                let finished = self.0.borrow_mut().take_wanted();
                match (finished, reply) {
                    (Some(running), Reply::Paused) => self.0.borrow_mut().waiting = Some(running.task),
                    (Some(running), reply) => running.task.deliver(reply),
                    (None, _) => {}
                }
                self.dispatch();
            }
            Ok(Reply::Panicked(message)) => self.fail(&format!("crashed: {message:.300}")),
            Err(error) => self.fail(&format!("sent an unreadable answer: {error}")),
        }
    }

    fn on_error(&self, event: &Event) {
        let message = event.dyn_ref::<ErrorEvent>().map(ErrorEvent::message).unwrap_or_default();
        self.fail(&format!("crashed: {message:.300}"));
    }

    fn fail_after(&self, milliseconds: u32) -> Timeout {
        let engine = self.clone();
        Timeout::new(milliseconds, move || engine.fail(&format!("gave no answer in {STEP_LIMIT_SECONDS} seconds.")))
    }

    fn fail(&self, cause: &str) {
        let was_ready = self.0.borrow_mut().worker.take().is_some_and(|connection| connection.is_ready);
        if was_ready {
            self.0.borrow_mut().abandon(format!("The engine was restarted because it {cause}"));
            self.dispatch();
        } else {
            // Starting another at once would fail for ever. The next edit tries again.
            self.0.borrow_mut().report_load_failure();
        }
    }
}

impl Supervisor {
    /// Takes the running job off the worker, unless a newer one has made it pointless.
    fn take_wanted(&mut self) -> Option<Running> {
        let running = self.running.take()?;
        if let Some(worker) = &mut self.worker {
            worker.longest_job = worker.longest_job.max((Date::now() - running.started) as u32);
        }
        self.waiting.is_none().then_some(running)
    }

    fn cancel(&mut self) {
        self.waiting = None;
        if self.running.take().is_some() {
            self.worker = None;
        }
    }

    fn abandon(&mut self, message: String) {
        let Some(Running { mut task, pane, .. }) = self.take_wanted() else { return };
        match pane {
            Some(pane) => {
                task.job.skipped.push((pane, Diagnostic::general(message)));
                self.waiting = Some(task);
            }
            None => task.report_failure(message),
        }
    }

    fn report_load_failure(&mut self) {
        if let Some(task) = self.waiting.take() {
            task.report_failure("The engine could not be loaded.".to_owned());
        }
    }
}
