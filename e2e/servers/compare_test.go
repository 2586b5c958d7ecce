//go:build linux && servers

package servers_test

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

func TestRealServers(t *testing.T) {
	apps := installs{dshtest.Install(t, fixtures.V021, t.TempDir()), dshtest.Install(t, fixtures.V021, t.TempDir())}
	apps.patched.RunProgram(t, os.Getenv(programVariable), "apply", "--no-test")
	for name, events := range map[string]func(*testing.T) []event{
		"healthy": healthyEvents, "llama-server": llamaEvents, "nginx": nginxEvents, "LiteLLM": gatewayEvents,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, e := range events(t) {
				e.test(t, apps)
			}
		})
	}
}

// installs are two copies of 0.2.1, which all runs share.
type installs struct{ plain, patched dshtest.App }

// An event is something that a server does to a task.
type event struct {
	name string
	// api is the protocol. key and maxTokens, if set, take the place of the usual ones.
	api, key  string
	maxTokens int
	// play starts the servers and the task, and makes the event happen.
	play func(*run)
	// alone is the result without our retries. ours is the one with them, if it differs.
	alone, ours result
	// sameRequests wants llama-server to get the same bodies with retries as without.
	sameRequests bool
}

// A result is an outcome, and a pattern for the statuses in the server's log.
type result struct {
	outcome
	statuses string
}

// test plays the event to DSH unpatched, patched and with the plugin, each with servers of its own.
func (e event) test(t *testing.T, apps installs) {
	t.Run(e.name, func(t *testing.T) {
		t.Parallel()
		type seen struct {
			outcome
			bodies []string
		}
		var mu sync.Mutex
		all := map[string]seen{}
		tests := map[string]func(*testing.T){}
		for name, want := range map[string]result{"unpatched": e.alone, "patch": cmp.Or(e.ours, e.alone), "plugin": cmp.Or(e.ours, e.alone)} {
			tests[name] = func(t *testing.T) {
				r := &run{T: t, user: dshtest.NewUser(t), api: e.api, key: e.key, maxTokens: e.maxTokens}
				r.install(apps, name)
				e.play(r)
				got, statuses := r.finish()
				t.Logf("%+v, %s", got, statuses)
				if got != want.outcome || !regexp.MustCompile("^"+want.statuses+"$").MatchString(statuses) {
					t.Errorf("want %+v, %s\ndsh printed: %s", want.outcome, want.statuses, &r.stderr)
				}
				mu.Lock()
				defer mu.Unlock()
				all[name] = seen{got, r.bodies()}
			}
		}
		dshtest.SideBySide(t, tests)

		alone, ran := all["unpatched"]
		for name, ours := range all {
			if ran && ours.worth() < alone.worth() {
				t.Errorf("the %s is worse than DSH alone: %+v against %+v", name, ours.outcome, alone.outcome)
			}
			if ran && e.sameRequests && (len(ours.bodies) == 0 || !slices.Equal(ours.bodies, alone.bodies)) {
				t.Errorf("%s sent\n%s\nand DSH alone\n%s", name, ours.bodies, alone.bodies)
			}
		}
	})
}

// worth ranks outcomes: an error, a stop at the token limit, a turn that completed, and one that also saved the word.
func (o outcome) worth() int {
	if o == done {
		return 3
	}
	return 1 + slices.Index([]string{"max-tokens", "completed"}, o.end)
}

// install gives the run a DSH that is "unpatched", or has the "patch" or the "plugin".
func (r *run) install(apps installs, mode string) {
	r.app = apps.plain
	switch mode {
	case "patch":
		r.app = apps.patched
	case "plugin":
		r.app.RunProgram(r.T, os.Getenv(programVariable), "apply", "--no-test", "--route", "plugin", "--home", r.user.Home)
	}
}

// callID matches the ids that llama-server makes up.
var callID = regexp.MustCompile(`[0-9A-Za-z]{32}`)

// bodies returns the requests in llama-server's log, without what is the run's own.
func (r *run) bodies() []string {
	bodies := r.front.find(r.T, `log_server_r: request: +(\{.*)`)
	for i, text := range bodies {
		var body dshtest.Object
		fixtures.Check(r.T, json.Unmarshal([]byte(strings.ReplaceAll(text, r.user.Work, "WORK")), &body))
		// DeepSeek's adapter adds DSH's log, with its times, and a list of the plugins, with ours.
		delete(body, "dsh_session_log")
		delete(body, "dsh_plugin_packages")
		// This is the conversation's id.
		delete(body, "prompt_cache_key")
		bodies[i] = callID.ReplaceAllString(dshtest.JSON(body), "ID")
	}
	return bodies
}
