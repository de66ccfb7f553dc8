package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// SignIn runs a whole sign-in for a user at this machine. It waits for the redirect
// on a loopback port (0 for any), and calls show with the link that the user must open.
func SignIn(ctx context.Context, client *http.Client, r Request, port int, show func(link string)) (Credentials, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return Credentials{}, fmt.Errorf("listen for the browser: %w", err)
	}
	defer listener.Close()
	r.RedirectURL = "http://" + listener.Addr().String() + "/callback"
	login, err := Begin(ctx, client, r)
	if err != nil {
		return Credentials{}, err
	}
	answer := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(login, answer), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	defer server.Close()
	show(login.URL)
	select {
	case query := <-answer:
		return login.Finish(ctx, client, query)
	case <-ctx.Done():
		return Credentials{}, context.Cause(ctx)
	}
}

// callback passes on the first redirect that belongs to the login. Any page can
// send a browser here, so one that does not belong must not end the sign-in.
func callback(login Login, answer chan<- url.Values) http.HandlerFunc {
	const thanks = "Toolward has the answer. You can close this page and go back to the terminal.\n"
	return func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path != "/callback" || !login.Answers(req.URL.Query()) {
			http.Error(w, "This is not the sign-in that Toolward is waiting for.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(thanks)))
		fmt.Fprint(w, thanks)
		_ = http.NewResponseController(w).Flush() // the browser may be gone; the answer is good all the same
		select {
		case answer <- req.URL.Query():
		default:
		}
	}
}
