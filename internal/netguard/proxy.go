package netguard

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// dialThrough looks the host up here, and has the proxy open a tunnel to an address that passed the check.
func (g *Guard) dialThrough(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, fmt.Errorf("cannot check the address before using the proxy: %w", err)
	}
	var failures []error
	for _, addr := range addrs {
		if err := g.CheckAddr(addr); err != nil {
			failures = append(failures, err)
			continue
		}
		conn, err := tunnel(ctx, proxy, net.JoinHostPort(addr.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		failures = append(failures, fmt.Errorf("proxy %s: %w", proxy.Host, err))
	}
	return nil, errors.Join(failures...)
}

func tunnel(ctx context.Context, proxy *url.URL, target string) (net.Conn, error) {
	dial := new(net.Dialer).DialContext
	switch proxy.Scheme {
	case "http":
	case "https":
		dial = new(tls.Dialer).DialContext
	default:
		return nil, fmt.Errorf("%s proxies are not supported; use an http or https one", proxy.Scheme)
	}
	conn, err := dial(ctx, "tcp", strings.TrimPrefix(Origin(proxy), proxy.Scheme+"://"))
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	if err := errors.Join(conn.SetDeadline(deadline), connect(conn, proxy.User, target), conn.SetDeadline(time.Time{})); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect asks for a tunnel. HTTP and TLS servers wait for the client, so no byte of theirs is read here.
func connect(conn net.Conn, user *url.Userinfo, target string) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 1<<16)), req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("refused a tunnel to %s with status %d", target, resp.StatusCode)
	}
	return nil
}
