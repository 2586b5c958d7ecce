//go:build linux && servers

package servers_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// The tasks that testdata/template.jinja knows.
const (
	save  = "Save green."
	reply = "Say OK."
)

var (
	// done is the end of save, and answered the end of reply.
	done     = outcome{end: "completed", said: "Done.", saved: "green", writes: 1}
	answered = outcome{end: "completed", said: "OK."}
	// unsaved follows a call that DSH refused. The template hides that from the model, which would not know how to mend it.
	unsaved = outcome{end: "completed", said: "Done."}
)

func lost(code string) outcome { return outcome{end: code} }

// midStream is llama-server's line for a token that is well inside a reply, and inside the value if that is a call.
const midStream = "n_decoded = 40,"

func healthyEvents(*testing.T) []event {
	// DeepSeek's adapter gets no tool task: it rejects llama-server's calls, which start with no "input".
	events := []event{{name: deepSeek, api: deepSeek, play: direct(reply), sameRequests: true, alone: result{answered, "200"}}}
	for _, api := range []string{chat, responses, messages} {
		events = append(events, event{name: api, api: api, play: direct(save), sameRequests: true, alone: result{done, "200 200"}})
	}
	return events
}

// direct plays one task against a llama-server that works.
func direct(task string) func(*run) {
	return func(r *run) {
		l := newLlama(r.T)
		l.serve(r.T)
		r.ask(l.server, task)
	}
}

func llamaEvents(*testing.T) []event {
	// Each of these words is a token.
	words := func(n int) string { return strings.Repeat("one two three four ", n/4) }
	return []event{{
		name: "wrong key", api: chat, key: "wrong", play: direct(save),
		alone: result{lost("AUTH"), "401"},
		ours:  result{lost("AUTH"), "401( 401){5}"},
	}, {
		name: "overflow that compaction cannot repair", api: chat, play: direct(words(1200)),
		alone: result{lost("CONTEXT_WINDOW_EXCEEDED"), "400 400"},
	}, {
		name: "overflow that compaction repairs", api: chat,
		play: func(r *run) {
			l := newLlama(r.T)
			l.serve(r.T, "--ctx-size", "256")
			r.ask(l.server, words(172)+reply)
			<-r.ended
			r.ask(l.server, words(64)+reply)
		},
		alone: result{answered, "200 400 200 200"},
	}, {
		name: "loading", api: chat,
		play: func(r *run) {
			l := newLlama(r.T)
			l.load(r.T)
			r.ask(l.server, save)
			r.untilLogged(l.server, 2, l.request)
			r.restart(l)
		},
		alone: result{done, "503( 503)+ 200 200"},
	}, {
		name: "killed in mid-stream", api: chat,
		play: func(r *run) {
			l := newLlama(r.T)
			l.ramble(r.T)
			r.ask(l.server, save)
			r.untilLogged(l.server, 1, midStream)
			l.kill()
			r.until("it found the port closed", func() bool { return len(r.logged("llm/retry")) >= 2 })
			r.restart(l)
		},
		alone: result{done, "200 200 200"},
	}, {
		name: "down for 40 s, with patience", api: chat,
		play: func(r *run) {
			l := newLlama(r.T)
			l.ramble(r.T)
			r.ask(l.server, save)
			r.untilLogged(l.server, 1, midStream)
			r.app.RunProgram(r.T, os.Getenv(programVariable), "patience", "2", "--home", r.user.Home)
			l.kill()
			time.Sleep(40 * time.Second)
			l.serve(r.T)
		},
		alone: result{lost("TRANSPORT"), "200"},
		ours:  result{done, "200 200 200"},
	}, {
		name: "token limit before a call's name", api: chat, maxTokens: 8, play: direct(save),
		alone: result{outcome{end: "max-tokens"}, "200"},
	}, {
		// This endpoint calls the cut reply completed. The model is told that its call was bad, and goes on.
		name: "token limit in a call's arguments", api: responses, maxTokens: 28, play: direct(save),
		alone: result{unsaved, "200 200"},
	}}
}

func nginxEvents(*testing.T) []event {
	return []event{{
		name: "502 for longer than the waits", api: chat,
		play: func(r *run) {
			proxy := newNginx(r.T)
			proxy.forward(r.T, newLlama(r.T).server, "")
			r.ask(proxy.server, save)
		},
		alone: result{lost("SERVER"), "502( 502){5}"},
	}, {
		name: "429 until other clients leave", api: chat,
		play: func(r *run) {
			l, proxy := newLlama(r.T), newNginx(r.T)
			l.serve(r.T)
			proxy.forward(r.T, l.server, "limit_conn everyone 2; limit_conn_status 429; client_body_timeout 1h;")
			// With room for one, DSH's second request could meet the end of its own first.
			defer occupy(r.T, proxy).Close()
			defer occupy(r.T, proxy).Close()
			r.ask(proxy.server, save)
			r.untilLogged(proxy.server, 2, proxy.request)
		},
		alone: result{done, "429( 429)+ 200 200"},
	}, {
		name: "upstream dies, and the stream ends cleanly", api: deepSeek,
		play: func(r *run) {
			l, proxy := newLlama(r.T), newNginx(r.T)
			l.ramble(r.T)
			proxy.forward(r.T, l.server, unchunked)
			r.ask(proxy.server, reply)
			r.untilLogged(l.server, 1, midStream)
			r.restart(l)
		},
		alone: result{lost("STREAM_CLOSED"), "200"},
		ours:  result{answered, "200 200"},
	},
		outgrown(chat, dshtest.Call, dshtest.Answer),
		outgrown(deepSeek, dshtest.MessagesCall, dshtest.MessagesAnswer),
	}
}

// outgrown has a conversation pass the limit on a request's size by small steps, so that the first request for its
// summary is too large as well. llama-server would take minutes to read it, so the model is scripted.
func outgrown(api string, call func(string, dshtest.Object) dshtest.Reply, answer func(string) dshtest.Reply) event {
	const summary = "No file was found."
	return event{
		name: "messages outgrow the size limit, on " + api, api: api,
		play: func(r *run) {
			model := dshtest.Serve(r.T, func(w http.ResponseWriter, body string) {
				switch {
				case dshtest.AsksForASummary(body):
					answer(summary)(w, body)
				case strings.Contains(body, summary):
					answer(answered.said)(w, body)
				default:
					call("read", dshtest.Object{"file_path": fmt.Sprint(strings.Repeat("missing/", 40), len(body))})(w, body)
				}
			})
			address, err := url.Parse(model.URL)
			fixtures.Check(r.T, err)
			proxy := newNginx(r.T)
			proxy.forward(r.T, &server{port: address.Port()}, "client_max_body_size 64k;")
			r.ask(proxy.server, reply)
		},
		alone: result{lost("INVALID_REQUEST"), "(200 )+413"},
		// The fifth 413 is the first summary's.
		ours: result{answered, "(200 )+(413 ){5}200 200"},
	}
}

// occupy starts a request that the proxy takes on, and never sends its body.
func occupy(t *testing.T, proxy nginx) net.Conn {
	conn, err := net.Dial("tcp", proxy.address())
	fixtures.Check(t, err)
	fmt.Fprint(conn, "PUT / HTTP/1.1\r\nHost: proxy\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n")
	if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, "100 Continue") {
		t.Fatalf("nginx answered %q: %v", line, err)
	}
	return conn
}

func gatewayEvents(t *testing.T) []event {
	g := startGateway(t)
	// cut waits until LiteLLM has passed on part of the value, and then ends its upstream.
	cut := func(r *run, front *server, l llama) {
		l.ramble(r.T)
		r.ask(front, save)
		r.untilLogged(front, 2, `delta.* green'`)
		r.restart(l)
	}
	dies := func(r *run) {
		l := newLlama(r.T)
		cut(r, g.before(r.T, l.server), l)
	}
	return []event{{
		name: "upstream dies, on Responses", api: responses, play: dies,
		alone: result{lost("INVALID_REQUEST"), "200"},
		ours:  result{done, "200 200 200"},
	}, {
		name: "upstream dies, on Messages", api: messages, play: dies,
		alone: result{lost("INVALID_REQUEST"), "200"},
		ours:  result{done, "200 200 200"},
	}, {
		// LiteLLM makes up a finish for the half call.
		name: "upstream closes cleanly inside a call", api: chat,
		play: func(r *run) {
			l, proxy := newLlama(r.T), newNginx(r.T)
			front := g.before(r.T, proxy.server)
			proxy.forward(r.T, l.server, unchunked)
			cut(r, front, l)
		},
		alone: result{unsaved, "200 200"},
		ours:  result{done, "200 200 200"},
	}}
}
