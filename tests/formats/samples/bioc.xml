<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE collection SYSTEM "BioC.dtd">
<collection>
<document><id>a</id>
<passage><offset>0</offset><text>Zoë runs Zorbo Labs.</text>
<annotation id="0"><infon key="type">PER</infon><location offset="0" length="3"/><text>Zoë</text></annotation>
<annotation id="1"><infon key="type">ORG</infon><location offset="9" length="10"/><text>Zorbo Labs</text></annotation>
</passage>
<passage><offset>21</offset><text>Ben left Oslo (again)</text>
<annotation id="2"><infon key="type">PER</infon><location offset="21" length="3"/><text>Ben</text></annotation>
<annotation id="3"><infon key="type">LOC</infon><location offset="30" length="4"/><text>Oslo</text></annotation>
</passage>
<relation><infon key="type">leads</infon><node refid="0"/><node refid="1"/></relation>
<relation><infon key="type">Other</infon><node refid="2"/><node refid="3"/></relation>
</document>
</collection>
