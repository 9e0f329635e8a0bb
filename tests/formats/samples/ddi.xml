<?xml version="1.0" encoding="UTF-8"?>
<document id="a">
<sentence id="a" text="Zoë runs Zorbo Labs.">
<entity id="a0" charOffset="0-2" type="PER" text="Zoë"/>
<entity id="a1" charOffset="9-18" type="ORG" text="Zorbo Labs"/>
<pair e1="a0" e2="a1" ddi="true" type="leads"/>
<pair e1="a1" e2="a0" ddi="false"/>
</sentence>
<sentence id="b" text="Ben left Oslo (again)">
<entity id="b0" charOffset="0-2" type="PER" text="Ben"/>
<entity id="b1" charOffset="9-12" type="LOC" text="Oslo"/>
<pair e1="b0" e2="b1" ddi="true" type="Other"/>
<pair e1="b1" e2="b0" ddi="false"/>
</sentence>
</document>
