<clickhouse>
  <profiles>
    <reader>
      <readonly>2</readonly>
    </reader>
  </profiles>
  <users>
    <default remove="remove"/>
    <enders>
      <password from_env="ENDERS_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <grants>
        <query>GRANT ALL ON enders.*</query>
        <query>GRANT SELECT ON system.parts</query>
      </grants>
    </enders>
    <!-- Panel editors can run arbitrary SQL, so this user cannot read transcripts or run settings. -->
    <grafana>
      <password from_env="GRAFANA_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>reader</profile>
      <grants>
        <query>GRANT SELECT(id, created_at, name, environment, parent, planned, instrument) ON enders.runs</query>
        <query>GRANT SELECT(run_id, ordinal, version, model, prompt, condition, scored, counts, totals, failure, rule, cost_usd) ON enders.episodes</query>
      </grants>
    </grafana>
  </users>
</clickhouse>
