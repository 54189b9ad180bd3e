//! Drives Chromium through ChromeDriver, so that tests send trusted keyboard and mouse events.

use std::env;
use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::key::Key;
use fantoccini::wd::WebDriverCompatibleCommand;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{self, Runtime};
use url::Url;

use crate::support::PROCESS_TIMEOUT;

const CHROMIUM_FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    // Chromium exits when the pipe closes, so it cannot outlive ChromeDriver.
    "--remote-debugging-pipe",
];
const MAX_TAB_PRESSES: usize = 60;
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Starting Chromium takes seconds, so a test reuses the browser of a test that has passed.
static IDLE_BROWSERS: Mutex<Vec<Browser>> = Mutex::new(Vec::new());

/// A synchronous WebDriver session. The fields are dropped in the order of their declaration.
pub struct Browser {
    client: Client,
    runtime: Runtime,
    driver: DriverProcess,
    _profile_directory: TempDir,
}

/// Exclusive use of a browser, which returns to `IDLE_BROWSERS` on drop.
pub struct PooledBrowser(Option<Browser>);

impl PooledBrowser {
    pub fn acquire() -> Self {
        let idle_browser = IDLE_BROWSERS.lock().unwrap().pop();
        let running_browser = idle_browser.filter(|browser| browser.driver.restart_timeout());
        Self(Some(running_browser.unwrap_or_else(Browser::start)))
    }
}

impl Deref for PooledBrowser {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        self.0.as_ref().unwrap()
    }
}

impl Drop for PooledBrowser {
    fn drop(&mut self) {
        if !thread::panicking() {
            // Unload the page, so that its timers and log entries cannot affect the next test.
            self.runtime.block_on(self.client.goto("about:blank")).unwrap();
            IDLE_BROWSERS.lock().unwrap().extend(self.0.take());
        }
    }
}

/// Statics are not dropped, so `main` calls this after the last test.
pub fn close_idle_browsers() {
    IDLE_BROWSERS.lock().unwrap().clear();
}

enum WatchdogMessage {
    RestartTimeout,
    Terminate,
}

/// Terminates ChromeDriver on drop or after `PROCESS_TIMEOUT`, also if the session fails to start.
struct DriverProcess {
    stdout: ChildStdout,
    watchdog_sender: Sender<WatchdogMessage>,
    watchdog: Option<JoinHandle<()>>,
}

/// A POST request to one of ChromeDriver's extension endpoints.
#[derive(Debug)]
struct ExtensionCommand {
    endpoint: &'static str,
    body: Value,
}

impl WebDriverCompatibleCommand for ExtensionCommand {
    fn endpoint(&self, base_url: &Url, session_id: Option<&str>) -> Result<Url, url::ParseError> {
        base_url.join(&format!("session/{}/{}", session_id.unwrap(), self.endpoint))
    }

    fn method_and_body(&self, _: &Url) -> (http::Method, Option<String>) {
        (http::Method::POST, Some(self.body.to_string()))
    }
}

fn find_executable(name: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap())
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not on PATH; run scripts/test"))
}

impl DriverProcess {
    /// Returns the process and the port that it listens on.
    fn spawn() -> (Self, u16) {
        let mut command = Command::new(find_executable("chromedriver"));
        command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let stdout = child.stdout.take().unwrap();
        let (watchdog_sender, receiver) = mpsc::channel();
        let watchdog = thread::spawn(move || {
            while let Ok(WatchdogMessage::RestartTimeout) = receiver.recv_timeout(PROCESS_TIMEOUT) {}
            let _ = child.kill();
            let _ = child.wait();
        });
        let mut driver = Self { stdout, watchdog_sender, watchdog: Some(watchdog) };
        let port = BufReader::new(&mut driver.stdout).lines().find_map(|line| {
            line.unwrap().split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        (driver, port.expect("chromedriver exited before it printed its port"))
    }

    /// Returns false if the timeout has already expired.
    fn restart_timeout(&self) -> bool {
        self.watchdog_sender.send(WatchdogMessage::RestartTimeout).is_ok()
    }
}

impl Drop for DriverProcess {
    fn drop(&mut self) {
        let _ = self.watchdog_sender.send(WatchdogMessage::Terminate);
        let _ = self.watchdog.take().map(JoinHandle::join);
    }
}

impl Browser {
    fn start() -> Self {
        let profile_directory = TempDir::new().unwrap();
        let profile_flag = format!("--user-data-dir={}", profile_directory.path().display());
        let mut flags = [CHROMIUM_FLAGS, &[&profile_flag]].concat();
        // The new directory's owner is the effective user. Chromium's sandbox does not start as root.
        if profile_directory.path().metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox");
        }
        let capabilities = json!({
            "goog:chromeOptions": {"binary": find_executable("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        });
        let (driver, port) = DriverProcess::spawn();
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(serde_json::from_value(capabilities).unwrap());
        let client = runtime.block_on(builder.connect(&format!("http://127.0.0.1:{port}"))).unwrap();
        Self { client, runtime, driver, _profile_directory: profile_directory }
    }

    fn send_extension_command(&self, endpoint: &'static str, body: Value) -> Value {
        self.runtime.block_on(self.client.issue_cmd(ExtensionCommand { endpoint, body })).unwrap()
    }

    pub fn open_page(&self, path: &Path, viewport_width: u32) {
        // Chromium's minimum window width exceeds a mobile viewport's, so emulate the viewport.
        let metrics =
            json!({"width": viewport_width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics});
        self.send_extension_command("goog/cdp/execute", command);
        self.runtime.block_on(self.client.goto(Url::from_file_path(path).unwrap().as_str())).unwrap();
    }

    pub fn navigate_back(&self) {
        self.runtime.block_on(self.client.back()).unwrap();
    }

    /// Evaluates the JavaScript `expression`. Panics if the page has logged an error.
    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        let script = format!("return ({expression})");
        let value = self.runtime.block_on(self.client.execute(&script, Vec::new())).unwrap();
        assert_eq!(self.send_extension_command("se/log", json!({"type": "browser"})), json!([]));
        value
    }

    /// Polls the JavaScript expression `condition` until it is true.
    #[track_caller]
    pub fn wait_until(&self, condition: &str) {
        let deadline = Instant::now() + WAIT_TIMEOUT;
        while self.evaluate(condition) != true {
            assert!(Instant::now() < deadline, "`{condition}` is still false after {WAIT_TIMEOUT:?}");
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the rendered text of the page, without hidden elements.
    #[track_caller]
    pub fn get_visible_text(&self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().to_owned()
    }

    pub fn type_text(&self, text: &str) {
        let actions = text.chars().fold(KeyActions::new("keyboard".to_owned()), |actions, value| {
            actions.then(KeyAction::Down { value }).then(KeyAction::Up { value })
        });
        self.runtime.block_on(self.client.perform_actions(actions)).unwrap();
    }

    /// Presses Tab until the focused element matches `selector`.
    #[track_caller]
    pub fn focus_with_tab(&self, selector: &str) {
        let has_focus = format!("document.activeElement.matches({})", json!(selector));
        let advance_focus = |_| {
            self.type_text(&Key::Tab);
            self.evaluate(&has_focus) == true
        };
        assert!(
            (0..MAX_TAB_PRESSES).any(advance_focus),
            "no element matching {selector} had the focus after {MAX_TAB_PRESSES} Tab presses"
        );
    }

    pub fn press_enter(&self) {
        self.type_text(&Key::Enter);
    }

    #[track_caller]
    pub fn click_element(&self, selector: &str) {
        let click = async { self.client.find(Locator::Css(selector)).await?.click().await };
        self.runtime.block_on(click).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.client.clone().close());
    }
}
