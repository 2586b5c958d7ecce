//go:build linux && servers

package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

// A llama is a llama-server.
type llama struct{ *server }

func newLlama(t *testing.T) llama {
	return llama{newServer(t, `done request: POST \S+ \S+ (\d+)`)}
}

func (l llama) run(t *testing.T, ready, model string, args ...string) {
	t.Helper()
	l.start(t, ready, []string{"OMP_NUM_THREADS=1"}, "bin/llama-server", append([]string{
		"--host", "127.0.0.1", "--port", l.port, "--api-key", dshtest.Key, "--offline", "--no-webui",
		"--model", model, "--chat-template-file", filepath.Join(fixtures.Checkout(), "e2e/servers/testdata/template.jinja"),
		"--threads", "1", "--parallel", "1", "--ctx-size", "1024", "--temp", "0", "--no-warmup", "--fit", "off",
		"--verbose", // Without it, no request is logged.
	}, args...)...)
}

// serve starts a server that works.
func (l llama) serve(t *testing.T, args ...string) {
	t.Helper()
	l.run(t, "server is listening", fixtures.Must(t, fixtures.SmolLM), args...)
}

// ramble starts a server whose replies go on until the context is full, so
// that a test cannot be too late to cut one.
func (l llama) ramble(t *testing.T) {
	t.Helper()
	l.serve(t, "--ignore-eos", "--chat-template-kwargs", `{"endless": true}`)
}

// load starts a server that stays loading: its model is a pipe that nobody writes to.
func (l llama) load(t *testing.T) {
	t.Helper()
	pipe := filepath.Join(l.dir, "model.gguf")
	fixtures.Check(t, syscall.Mkfifo(pipe, 0o644))
	l.run(t, "load_model: loading model", pipe)
}

const nginxConfig = `
daemon off;
master_process off;
user root root;
pid nginx.pid;
error_log stderr notice;
events {}
http {
	log_format short 'request: $request_method $status $uri';
	access_log log short;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	scgi_temp_path temp;
	uwsgi_temp_path temp;
	limit_conn_zone $server_port zone=everyone:64k;
	server {
		listen %s;
		location / {
			proxy_pass http://%s;
			proxy_buffering off;
			proxy_read_timeout 1h;
			%s
		}
	}
}
`

// unchunked makes nginx end a reply by closing the connection, so that one
// which was cut looks whole.
const unchunked = "chunked_transfer_encoding off;"

// An nginx is a reverse proxy.
type nginx struct{ *server }

func newNginx(t *testing.T) nginx { return nginx{newServer(t, `request: POST (\d+)`)} }

// forward starts the proxy before upstream, with more directives for its location.
func (s nginx) forward(t *testing.T, upstream *server, directives string) {
	t.Helper()
	config := filepath.Join(s.dir, "nginx.conf")
	fixtures.Check(t, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, s.address(), upstream.address(), directives), 0o644))
	// It logs that limit once it listens.
	s.start(t, `getrlimit\(`, nil, "sbin/nginx", "-p", s.dir, "-e", "stderr", "-c", config)
}

// A gateway is a LiteLLM. It is slow to start, so tests take turns at one.
type gateway struct {
	*server
	// upstream is the port that it forwards to.
	upstream string
	turn     sync.Mutex
}

const gatewayConfig = `
model_list:
  - model_name: m
    litellm_params: { model: openai/m, api_base: 'http://%s/v1', api_key: %[2]s }
general_settings: { master_key: %[2]s }
`

func startGateway(t *testing.T) *gateway {
	s, upstream := newServer(t, `"POST \S+ HTTP/1.1" (\d+)`), newServer(t, "")
	fixtures.Check(t, os.WriteFile(filepath.Join(s.dir, "config.yml"), fmt.Appendf(nil, gatewayConfig, upstream.address(), dshtest.Key), 0o644))
	env := []string{"PYTHONUNBUFFERED=1", "LITELLM_LOG=DEBUG"}
	for _, list := range []string{"ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "MODEL_COST_MAP", "POLICY_TEMPLATES"} {
		env = append(env, "LITELLM_LOCAL_"+list+"=True") // Else it would fetch them.
	}
	s.start(t, "Uvicorn running on", env, "bin/litellm", "--config", "config.yml", "--host", "127.0.0.1", "--port", s.port)
	return &gateway{server: s, upstream: upstream.port}
}

// before gives t the gateway until it ends, and moves upstream, which must not
// have started, to the port behind it. Call it before starting any server.
func (g *gateway) before(t *testing.T, upstream *server) *server {
	g.turn.Lock()
	t.Cleanup(g.turn.Unlock)
	upstream.port = g.upstream
	mine := *g.server
	mine.skip = len(g.log(t))
	return &mine
}
