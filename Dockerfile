FROM node:24-bookworm-slim AS base

FROM base AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image holds what the npm package holds: `files` in package.json.
RUN mkdir /package \
 && npm pack --pack-destination /package \
 && tar --extract --file /package/*.tgz --directory /package --strip-components 1 \
 && rm /package/*.tgz \
 && chmod +x /package/dist/app/cli/main.js

FROM base AS dependencies
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund
# The agent CLIs and pnpm, at the versions that the tests drive. The base image has npm and Yarn 1.
RUN pinned() { echo "$1@$(node --print "require('./package.json').devDependencies['$1']")"; } \
 && npm install --global --prefix /agents --allow-scripts=@anthropic-ai/claude-code --no-audit --no-fund \
      "$(pinned @anthropic-ai/claude-code)" "$(pinned @openai/codex)" "$(pinned pnpm)"

FROM base
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git redis-server tini \
      python3 python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && install --directory --owner node --group node --mode 700 /data
# It installs every other toolchain and server that a project asks for, into /data.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/micromamba
COPY --from=dependencies /agents /usr/local
COPY --from=dependencies /source/node_modules /opt/lathe/node_modules
COPY --from=build /package /opt/lathe
RUN ln -s /opt/lathe/dist/app/cli/main.js /usr/local/bin/lathe

ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 LATHE_DATA_DIR=/data
# Without it, glibc keeps what the largest run took: docs/contributing/performance.md.
ENV MALLOC_TRIM_THRESHOLD_=1048576
USER node
WORKDIR /home/node
VOLUME /data
EXPOSE 3000
HEALTHCHECK --start-period=30s --timeout=10s \
  CMD ["node", "--eval", "fetch(`http://127.0.0.1:${process.env.PORT}/health`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# tini signals Lathe alone, which stops Redis when it has finished with it.
ENTRYPOINT ["tini", "--"]
CMD ["lathe", "serve"]
