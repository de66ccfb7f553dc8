# From the root of the repository: docker build -f deploy/Dockerfile -t toolward .
FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X github.com/toolward/toolward/internal/ops/version.stamped=${VERSION}" -o /toolward ./cmd/toolward

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home toolward \
    && install -d -m 700 -o toolward -g toolward /data
COPY --from=build /toolward /usr/local/bin/toolward
USER 10001
WORKDIR /data
VOLUME /data
ENV TOOLWARD_DB=/data/catalog.db TOOLWARD_LOG_FORMAT=json
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=1m CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["toolward"]
CMD ["serve", "--listen", ":8080"]
